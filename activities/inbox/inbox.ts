import type { StandardSchemaV1 } from '@standard-schema/spec';
import { sql } from 'kysely';
import type { Kysely, Transaction } from 'kysely';
import { Misfit, parse } from '../../workflows/agent/schema.js';
import { causeOf } from '../events/cause.js';
import type { Cause } from '../events/cause.js';
import { DISCARDED } from '../events/cloud-event.js';
import type { CloudEvent } from '../events/cloud-event.js';
import { failureOf } from '../events/failure.js';
import { startLoop } from '../loop.js';
import type { Loop, LoopOptions } from '../loop.js';
import { refusal } from '../saga/refusal.js';
import { advance, dueMessages, keep, takeTurn } from './inbox-store.js';
import { readMessage } from './message.js';
import type { Message } from './message.js';
import { seenCache } from './seen-cache.js';
import type { CacheOptions } from './seen-cache.js';

type Schemas = Record<string, StandardSchemaV1>;
type EventOf<Given extends Schemas> = {
  [Type in keyof Given & string]: CloudEvent<Type, StandardSchemaV1.InferOutput<Given[Type]>>;
}[keyof Given & string];

export interface InboxOptions<Tables, Given extends Schemas> extends LoopOptions {
  db: Kysely<Tables>;
  /** Processes with one name share the work. Keep it: what was applied is recorded under it. */
  consumer: string;
  /** The schema of each type's `data`: Zod, Valibot, or any other Standard Schema. */
  schemas: Given;
  /** Write through `transaction`. Throw `refusal()` for a dead letter; any other error is retried. */
  handle(event: EventOf<Given>, transaction: Transaction<Tables>, cause: Cause): Promise<unknown>;
  /** Passes over types that have no schema, which otherwise become dead letters. @default false */
  ignoreOtherTypes?: boolean;
  /** Begins each subject at the first event that arrives, for a consumer added to a running system. @default false */
  joinMidway?: boolean;
  /** The first wait after a handler's failure. It doubles, up to 30 s. @default 500 */
  retryDelayMs?: number;
  /** A Redis that turns duplicates away before they reach Postgres. */
  cache?: CacheOptions;
}

/** `waiting`: it is kept, for its turn or for a retry. */
export type Receipt = 'applied' | 'duplicate' | 'waiting' | 'dead-letter';

export interface Inbox extends Loop {
  /** Resolves once the message is applied or safely kept. Acknowledge it then, and never after a rejection. */
  receive(body: Uint8Array | string): Promise<Receipt>;
}

interface Settled {
  receipt: Receipt;
  freedNext?: boolean;
  error?: Error;
}

class SessionLost extends Error {}

const AT_ONCE = 8;

/** Applies each event once and in its subject's order, in one transaction with the record of it. */
export function startInbox<Tables, Given extends Schemas>(options: InboxOptions<Tables, Given>): Inbox {
  const { db, consumer, schemas, joinMidway, retryDelayMs = 500, onError = console.error } = options;
  if (options.cache && !/^rediss?:$/.test(URL.parse(options.cache.url)?.protocol ?? ''))
    throw new TypeError('cache: expected a redis or rediss URL');
  const cache = options.cache && seenCache(options.cache, onError);

  async function apply(event: Message['event'], transaction: Transaction<Tables>): Promise<void> {
    if (typeof event === 'string') throw refusal(event);
    if (Object.hasOwn(schemas, event.type)) {
      const data = await parse(schemas[event.type]!, event.data).catch((error: unknown) => {
        throw error instanceof Misfit
          ? refusal(`Its data does not fit the schema of ${event.type}. ${error.message}`)
          : error;
      });
      await options.handle({ ...event, data }, transaction, causeOf(consumer, event));
    } else if (event.type !== DISCARDED && !options.ignoreOtherTypes) {
      throw refusal(`There is no schema for the type ${event.type}`);
    }
  }

  async function settle(
    message: Message,
    transaction: Transaction<Tables>,
    work: typeof apply,
  ): Promise<Settled> {
    const { sequence, id } = message;
    const { last, firstKept, applied, attempts, discarded, resting } = await takeTurn(transaction, message);
    const next = last === null ? (joinMidway ? Math.min(sequence, firstKept ?? sequence) : 1) : last + 1;
    if (sequence > next) return keep(transaction, message).then(() => ({ receipt: 'waiting' }));
    if (applied || discarded) return { receipt: 'duplicate', freedNext: await advance(transaction, message) };
    if (resting) return { receipt: resting };

    await sql`savepoint saga_chaos_inbox`.execute(transaction);
    try {
      // Dropping it as a duplicate would lose every event of a producer whose database was restored.
      if (sequence > 0 && sequence < next)
        throw refusal(`It is number ${sequence} of its subject, but other events were applied up to ${last}`);
      await work(message.event, transaction);
      // A deferred constraint would fail at COMMIT, where the event could no longer be kept.
      await sql`set constraints all immediate`.execute(transaction);
      return { receipt: 'applied', freedNext: await advance(transaction, message) };
    } catch (cause) {
      await sql`rollback to savepoint saga_chaos_inbox`.execute(transaction).catch(() => {
        throw new SessionLost('The connection was lost in the handler', { cause });
      });
      const failure = failureOf(cause, attempts ?? 0, retryDelayMs);
      await keep(transaction, message, failure);
      const dead = failure.retryMs === null;
      const fate = dead ? 'is now a dead letter' : 'will be tried again';
      const error = new Error(`${consumer}: the event ${id} ${fate}: ${failure.error}`, { cause });
      return { receipt: dead ? 'dead-letter' : 'waiting', error };
    }
  }

  async function commit(message: Message): Promise<Receipt> {
    const attempt = (work: typeof apply): Promise<Settled> =>
      db
        .transaction()
        .setIsolationLevel('read committed')
        .execute((transaction) => settle(message, transaction, work));
    const { receipt, freedNext, error } = await attempt(apply).catch((lost: unknown) => {
      if (!(lost instanceof SessionLost)) throw lost;
      // A handler that outlasts its session each time would otherwise never be kept, nor back off.
      return attempt(() => Promise.reject(lost.cause as Error));
    });
    if (freedNext) loop.wake();
    if (error) onError(error);
    if (receipt === 'applied' || receipt === 'duplicate') (await cache)?.add(message);
    return receipt;
  }

  const loop = startLoop(options, async () => {
    const due = await dueMessages(db, consumer, AT_ONCE);
    const results = await Promise.allSettled(due.map((body) => commit(readMessage(consumer, body))));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    return due.length === AT_ONCE;
  });

  const latest = new Map<string, Promise<unknown>>();
  return {
    async receive(body) {
      const message = readMessage(consumer, Buffer.from(body));
      const take = async (): Promise<Receipt> =>
        (await (await cache)?.has(message)) ? 'duplicate' : commit(message);
      if (!joinMidway || message.sequence === 0) return take();

      // The first to reach Postgres sets where its subject begins, so they go in the order they came.
      const subject = JSON.stringify([message.source, message.subject]);
      const taking = (latest.get(subject) ?? Promise.resolve()).then(take);
      latest.set(subject, taking);
      return taking.finally(() => latest.get(subject) === taking && latest.delete(subject));
    },
    async stop() {
      await loop.stop();
      (await cache)?.close();
    },
  };
}
