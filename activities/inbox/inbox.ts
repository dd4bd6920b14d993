import type { Transaction } from 'kysely';
import { Misfit, parse } from '../../workflows/agent/schema.js';
import { requireUrl, requireWholeNumbers } from '../check-options.js';
import { limitsOf } from '../database/create-database.js';
import { structured } from '../events/binary-mode.js';
import type { MessageHeaders } from '../events/binary-mode.js';
import { causeOf } from '../events/cause.js';
import { DISCARDED } from '../events/cloud-event.js';
import type { CloudEvent } from '../events/cloud-event.js';
import { observeBacklog, outcomeCounter } from '../events/metrics.js';
import { traceProcessing } from '../events/tracing.js';
import type { Loop } from '../loop.js';
import { refusal } from '../saga/refusal.js';
import { HandlerDeadlines } from './handler-deadlines.js';
import type { InboxOptions, Schemas } from './inbox-options.js';
import { setAside } from './inbox-store.js';
import { readMessage, turnOf } from './message.js';
import type { Message } from './message.js';
import { startPruning } from './pruning.js';
import { startRetries } from './retries.js';
import { seenCache } from './seen-cache.js';
import { settle } from './settle.js';
import type { Receipt, Settled } from './settle.js';
import { Turns } from './turns.js';

export interface Inbox extends Loop {
  /**
   * Resolves once the message is applied or safely kept. Acknowledge it then, and never after a rejection.
   * `headers` are needed for an event in binary mode.
   */
  receive(body: Uint8Array | string, headers?: MessageHeaders): Promise<Receipt>;
}

const MONTH_MS = 30 * 24 * 3_600_000;
const STOP_MS = 10_000;
/** A longer timer would fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Applies each event once and in its subject's order, in one transaction with the record of it. */
export function startInbox<Tables, Given extends Schemas>(options: InboxOptions<Tables, Given>): Inbox {
  const { db, consumer, schemas, joinMidway, retryDelayMs = 500, onError = console.error } = options;
  const { poolSize, deadlineMs } = limitsOf(db);
  const { timeoutMs = Math.max(30_000, Math.ceil(2 * deadlineMs)) } = options;
  const { concurrency = Math.ceil(0.8 * poolSize), keepMs = MONTH_MS, keepUnorderedMs = Infinity } = options;
  requireWholeNumbers({ timeoutMs, concurrency });
  for (const [name, ms] of Object.entries({ keepMs, keepUnorderedMs }))
    if (ms !== Infinity) requireWholeNumbers({ [name]: ms });
  if (options.cache) requireUrl(options.cache.url, 'redis', 'a redis or rediss URL for the cache');

  const cache = options.cache && seenCache(options.cache, onError);
  const deadlines = new HandlerDeadlines(Math.min(timeoutMs, LONGEST_TIMER_MS));
  const patienceMs = Math.min(Math.ceil(timeoutMs / 10), LONGEST_TIMER_MS);
  const turns = new Turns(concurrency, patienceMs);
  // The wait for another process is one statement, so it has to end before that statement's deadline.
  const waitMs = Math.min(patienceMs, Math.ceil(deadlineMs / 2) || Infinity);
  const rules = { joinMidway, retryDelayMs, waitMs };
  const underWay = new Set<Promise<unknown>>();
  const count = outcomeCounter('saga_chaos.inbox.events', 'What became of each try at an event', consumer);

  async function handle(
    event: CloudEvent,
    transaction: Transaction<Tables>,
    signal: AbortSignal,
  ): Promise<void> {
    const data = await parse(schemas[event.type]!, event.data).catch((error: unknown) => {
      throw error instanceof Misfit
        ? refusal(`Its data does not fit the schema of ${event.type}. ${error.message}`)
        : error;
    });
    await options.handle({ ...event, data }, transaction, causeOf(consumer, event), signal);
  }

  async function apply({ event }: Message, transaction: Transaction<Tables>): Promise<void> {
    if (typeof event === 'string') throw refusal(event);
    if (Object.hasOwn(schemas, event.type))
      await traceProcessing(consumer, event, () =>
        deadlines.run((signal) => handle(event, transaction, signal)),
      );
    else if (event.type !== DISCARDED && !options.ignoreOtherTypes)
      throw refusal(`There is no schema for the type ${event.type}`);
  }

  async function inTurn(message: Message): Promise<Settled> {
    const turn = turnOf(message);
    if (!(await turns.enter(turn))) return setAside(db, message).then(() => ({ receipt: 'waiting' }));
    return settle(db, message, (transaction) => apply(message, transaction), rules).finally(() =>
      turns.leave(turn),
    );
  }

  async function commit(message: Message): Promise<Receipt> {
    const settling = inTurn(message);
    underWay.add(settling);
    const { receipt, freedNext, error } = await settling.finally(() => underWay.delete(settling));
    count(error && receipt === 'waiting' ? 'failed' : receipt);
    if (freedNext) retries.wake();
    if (error) onError(error);
    if (receipt === 'applied' || receipt === 'duplicate') (await cache)?.add(message);
    return receipt;
  }

  async function take(message: Message): Promise<Receipt> {
    if (!(await (await cache)?.has(message))) return commit(message);
    count('duplicate');
    return 'duplicate';
  }

  // Half, so that retries which hang leave room for new events.
  const atOnce = Math.ceil(concurrency / 2);
  const retries = startRetries({ ...options, atOnce, stalled: () => turns.stalled(), take: commit });
  const pruning = startPruning({ db, consumer, keepMs, keepUnorderedMs, onError });
  const stopObserving = observeBacklog(db, consumer, onError);

  const latest = new Map<string, Promise<unknown>>();
  return {
    async receive(body, headers = {}) {
      const message = readMessage(consumer, structured(Buffer.from(body), headers));
      if (!joinMidway || message.sequence === 0) return take(message);

      // The first to reach Postgres sets where its subject begins, so they go in the order they came.
      const turn = turnOf(message);
      const taking = (latest.get(turn) ?? Promise.resolve()).then(() => take(message));
      latest.set(turn, taking);
      return taking.finally(() => latest.get(turn) === taking && latest.delete(turn));
    },
    async stop() {
      stopObserving();
      // Repeated, since a message that was waiting for its turn begins its handler later.
      const timer = setInterval(() => deadlines.giveUpOnAll('The inbox was stopped'), STOP_MS);
      await Promise.all([retries.stop(), pruning.stop()]);
      await Promise.allSettled(underWay);
      clearInterval(timer);
      (await cache)?.close();
    },
  };
}
