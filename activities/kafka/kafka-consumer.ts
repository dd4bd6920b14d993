import { AsyncResource } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { requireWholeNumbers } from '../check-options.js';
import type { Inbox } from '../inbox/inbox.js';
import { startLoop } from '../loop.js';
import type { Loop, LoopOptions } from '../loop.js';
import { checkKafka } from './client.js';
import type { KafkaBatch, KafkaConsumer, KafkaMessage, KafkaOptions } from './client.js';
import { FetchClock } from './fetch-clock.js';

export interface KafkaConsumerOptions extends KafkaOptions, LoopOptions {
  inbox: Pick<Inbox, 'receive'>;
  /** The consumer group. One for each consumer: processes with one group share the partitions. */
  group: string;
  /** How many messages are under way at once. @default 8 */
  concurrency?: number;
}

const DEFAULTS = {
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
  const limit = pLimit(concurrency);
  const stopping = new AbortController();
  const { signal } = stopping;
  let consumer: KafkaConsumer | undefined;
  let running = false;
  let leaving: Promise<void> | undefined;

  /** It waits for the database here. Throwing would have the client seek back, and go on even if that failed. */
  async function keep({ value, headers }: KafkaMessage): Promise<boolean> {
    while (!signal.aborted) {
      try {
        // The client fetches for no partition while one of them is waiting.
        await inbox.receive(value ?? '', headers, { storeIfSlow: true });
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
    const { messages } = given.batch;
    const latest = new Map<string | undefined, Promise<boolean>>();
    const kept = messages.map((message) => {
      const key = message.key?.toString('hex');
      const before = latest.get(key) ?? Promise.resolve(true);
      const keeping = before.then((safe) => safe && limit(keep, message));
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

  /**
   * After `maxPollMs` without a fetch, the client drops what it has read ahead. It goes back for that only in partitions
   * that it has handed over before, and skips it in the others. A new client begins at the group's commits.
   */
  function replaceClient(): void {
    if (signal.aborted) return;
    // At once, since the client would otherwise fetch again, and could commit past what it has dropped.
    leaving ??= outsideBatch(() => consumer!.disconnect()).catch(onError);
    loop.wake();
  }

  async function eachBatch(given: KafkaBatch): Promise<void> {
    clock.batchBegan();
    try {
      await keepAll(given);
    } finally {
      if (clock.batchEnded() > maxPollMs / 2) replaceClient();
    }
  }

  // Once it is running, the client reconnects by itself.
  const loop = startLoop(options, async () => {
    if (leaving) {
      await leaving;
      [leaving, consumer, running] = [undefined, undefined, false];
    }
    if (running || signal.aborted) return false;
    consumer = kafka.consumer(settings);
    try {
      await consumer.connect();
      await consumer.subscribe({ topics: [topic] });
      await consumer.run({
        partitionsConsumedConcurrently: concurrency,
        eachBatchAutoResolve: false,
        eachBatch,
      });
      running = true;
    } catch (cause) {
      await consumer.disconnect();
      if (!signal.aborted)
        throw new Error(`Could not read the topic ${topic}: ${(cause as Error).message}`, { cause });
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
