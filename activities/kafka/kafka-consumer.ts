import { AsyncResource } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { requireWholeNumbers } from '../check-options.js';
import type { Inbox } from '../inbox/inbox.js';
import { startLoop } from '../loop.js';
import type { Loop, LoopOptions } from '../loop.js';
import { onFatal, onSetback } from './client-errors.js';
import { checkKafka } from './client.js';
import type { KafkaBatch, KafkaConsumer, KafkaMessage, KafkaOptions } from './client.js';
import { isProbe } from './compaction.js';
import { FetchClock } from './fetch-clock.js';
import { MissingOffsets } from './missing-offsets.js';

export interface KafkaConsumerOptions extends KafkaOptions, LoopOptions {
  inbox: Pick<Inbox, 'receive'>;
  /** The consumer group. One for each consumer: processes with one group share the partitions. */
  group: string;
  /** How many messages are under way at once. @default 8 */
  concurrency?: number;
}

/** The client does not tell its version, but one before 1.7.0 refuses this setting. */
const SINCE_1_7 = 'js.consumer.max.cache.size.per.worker.ms';
const TOO_OLD =
  'It needs @confluentinc/kafka-javascript 1.7.0 or later, since earlier versions can lose messages after a seek';

const DEFAULTS = {
  // The client's own default.
  [SINCE_1_7]: 1500,
  // With the client's own default, a new group would pass over what was published before it joined.
  'auto.offset.reset': 'earliest',
  // The client's own default. It is set here since the consumer has to know it.
  'max.poll.interval.ms': 300_000,
};

/** Feeds a topic to an inbox, each key in order. An offset is committed only after the inbox's commit. */
export function startKafkaConsumer(options: KafkaConsumerOptions): Loop {
  const topic = checkKafka(options);
  const { kafka, inbox, group, concurrency = 8, intervalMs = 1000, onError = console.error } = options;
  requireWholeNumbers({ concurrency, intervalMs });
  if (!group) throw new TypeError('group: expected the name of a consumer group');
  // The client commits only the offsets that have been resolved.
  const settings = { ...DEFAULTS, ...options.settings, 'group.id': group, 'enable.auto.commit': true };
  const maxPollMs = Number(settings['max.poll.interval.ms']);
  requireWholeNumbers({ 'max.poll.interval.ms': maxPollMs });
  // Called from within a batch, the client's `disconnect` takes its lock for held, and does not wait for the batches.
  const outsideBatch = AsyncResource.bind((work: () => Promise<void>) => work());
  const clock = new FetchClock();
  const missing = new MissingOffsets(topic, onError);
  const limit = pLimit(concurrency);
  const stopping = new AbortController();
  const { signal } = stopping;
  let consumer: KafkaConsumer | undefined;
  let running = false;
  let fatal: Error | undefined;
  let leaving: Promise<void> | undefined;

  /** It waits for the database here. Throwing would have the client seek back, and go on even if that failed. */
  async function keep(message: KafkaMessage, partition: number): Promise<boolean> {
    if (isProbe(message)) return true;
    const { value, headers, offset } = message;
    while (!signal.aborted) {
      try {
        // The client fetches for no partition while one of them is waiting.
        const receipt = await inbox.receive(value ?? '', headers, { storeIfSlow: true });
        if (receipt === 'waiting') missing.eventWaits(partition, offset);
        return true;
      } catch (error) {
        onError(error);
        await sleep(intervalMs, undefined, { signal }).catch(() => {});
      }
    }
    return false;
  }

  /** Keys go side by side, since the client hands over a backlog one partition at a time. */
  async function keepAll(given: KafkaBatch): Promise<void> {
    const { partition, messages } = given.batch;
    const latest = new Map<string | undefined, Promise<boolean>>();
    const kept = messages.map((message) => {
      const key = message.key?.toString('hex');
      const before = latest.get(key) ?? Promise.resolve(true);
      const keeping = before.then((safe) => safe && limit(keep, message, partition));
      latest.set(key, keeping);
      return keeping;
    });
    // An offset stands for every message before it.
    for (const [index, { offset }] of messages.entries()) {
      if (!(await kept[index])) break;
      given.resolveOffset(offset);
    }
    await Promise.all(kept);
  }

  /** A new client begins at the group's commits. */
  function replaceClient(): void {
    if (signal.aborted) return;
    // At once, since the client would otherwise fetch again, and could commit past what it has dropped.
    leaving ??= outsideBatch(() => consumer!.disconnect()).catch(onError);
    loop.wake();
  }

  async function eachBatch(given: KafkaBatch): Promise<void> {
    clock.batchBegan();
    try {
      await missing.note(given.batch, consumer!);
      await keepAll(given);
    } finally {
      // After `maxPollMs` without a fetch, the client drops what it has read ahead. It goes back for that only in
      // partitions that it has handed over before, and skips it in the others.
      if (clock.batchEnded() > maxPollMs / 2) replaceClient();
    }
  }

  const unreadable = (cause: Error): Error => {
    const why = cause.message.includes(`property: "${SINCE_1_7}"`) ? TOO_OLD : cause.message;
    return new Error(`Could not read the topic ${topic}: ${why}`, { cause });
  };

  function watch(client: KafkaConsumer): void {
    const inUse = (): boolean => client === consumer && !leaving && !signal.aborted;
    onSetback(client, (cause) => inUse() && onError(unreadable(cause)));
    onFatal(client, (cause) => {
      if (!inUse()) return;
      fatal = new Error(`The consumer of ${topic} has failed for good, and is replaced: ${cause}`);
      replaceClient();
    });
  }

  // Once it is running, the client reconnects by itself.
  const loop = startLoop(options, async () => {
    // Thrown, so that a client that fails each time is replaced only after a pause.
    const failure = fatal;
    fatal = undefined;
    if (failure) throw failure;
    if (leaving) {
      await leaving;
      [leaving, consumer, running] = [undefined, undefined, false];
    }
    if (running || signal.aborted) return false;
    consumer = kafka.consumer(settings);
    try {
      await consumer.connect();
      watch(consumer);
      await consumer.subscribe({ topics: [topic] });
      await consumer.run({
        partitionsConsumedConcurrently: concurrency,
        eachBatchAutoResolve: false,
        eachBatch,
      });
      running = true;
    } catch (cause) {
      // An older client fails here too if it never connected, which would hide the cause.
      await consumer.disconnect().catch(() => {});
      if (!signal.aborted) throw unreadable(cause as Error);
    }
    return false;
  });

  async function stop(): Promise<void> {
    stopping.abort();
    // This also cuts short an attempt to connect.
    await Promise.all([loop.stop(), leaving ?? consumer?.disconnect().catch(onError)]);
    await consumer?.disconnect().catch(onError);
  }
  let stopped: Promise<void> | undefined;
  return { stop: () => (stopped ??= outsideBatch(stop)) };
}
