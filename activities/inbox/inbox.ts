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
   * `headers` are needed for an event in binary mode. With `storeIfSlow`, it waits for the handler only for a tenth of
   * `timeoutMs`, and then stores the event.
   */
  receive(
    body: Uint8Array | string,
    headers?: MessageHeaders,
    options?: { storeIfSlow?: boolean },
  ): Promise<Receipt>;
}

const MONTH_MS = 30 * 24 * 3_600_000;
const STOP_MS = 10_000;
/** A longer timer would fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Applies each event once and in its subject's order, in one transaction with the record of it. */
export function startInbox<Tables, Given extends Schemas>(options: InboxOptions<Tables, Given>): Inbox {
  const { db, consumer, schemas, joinMidway, retryDelayMs = 500, onError = console.error } = options;
  if (options.cache) requireUrl(options.cache.url, 'redis', 'a redis or rediss URL for the cache');
  if (typeof db?.transaction !== 'function')
    throw new TypeError('db: expected a database from createDatabase');
  const { poolSize, deadlineMs } = limitsOf(db);
  const { timeoutMs = Math.max(30_000, Math.ceil(2 * deadlineMs)) } = options;
  const { concurrency = Math.ceil(0.8 * poolSize), keepMs = MONTH_MS, keepUnorderedMs = Infinity } = options;
  requireWholeNumbers({ timeoutMs, concurrency });
  for (const [name, ms] of Object.entries({ keepMs, keepUnorderedMs }))
    if (ms !== Infinity) requireWholeNumbers({ [name]: ms });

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

  function track<Result>(work: Promise<Result>): Promise<Result> {
    underWay.add(work);
    return work.finally(() => underWay.delete(work));
  }

  async function commit(message: Message): Promise<Receipt> {
    const { receipt, freedNext, error } = await track(inTurn(message));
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

  /** Ends as `taking` does, or sooner if that is slow and the message could be stored. The handler goes on. */
  function takenOrStored(message: Message, taking: Promise<Receipt>): Promise<Receipt> {
    return new Promise((resolve, reject) => {
      const stored = (): void => {
        resolve('waiting');
        taking.catch(onError);
      };
      const timer = setTimeout(() => void track(setAside(db, message)).then(stored, onError), patienceMs);
      void taking.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  // Half, so that retries which hang leave room for new events.
  const atOnce = Math.ceil(concurrency / 2);
  const retries = startRetries({ ...options, atOnce, stalled: () => turns.stalled(), take: commit });
  const pruning = startPruning({ db, consumer, keepMs, keepUnorderedMs, onError });
  const stopObserving = observeBacklog(db, consumer, onError);

  const latest = new Map<string, Promise<unknown>>();

  /** The first to reach Postgres sets where its subject begins, so each waits until the one before it is there. */
  function inArrivalOrder(message: Message, storeIfSlow: boolean): Promise<Receipt> {
    const turn = turnOf(message);
    const before = latest.get(turn) ?? Promise.resolve();
    const taking = track(before.then(() => take(message)));
    const safe = Promise.race([taking, before.then(() => takenOrStored(message, taking))]);
    const forget = (): boolean => latest.get(turn) === safe && latest.delete(turn);
    latest.set(turn, safe);
    void safe.then(forget, forget);
    return storeIfSlow ? safe : taking;
  }

  return {
    async receive(body, headers = {}, { storeIfSlow = false } = {}) {
      const message = readMessage(consumer, structured(Buffer.from(body), headers));
      if (joinMidway && message.sequence > 0) return inArrivalOrder(message, storeIfSlow);
      const taking = track(take(message));
      return storeIfSlow ? takenOrStored(message, taking) : taking;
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
