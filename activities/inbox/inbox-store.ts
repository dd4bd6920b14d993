import { sql } from 'kysely';
import type { Kysely, RawBuilder } from 'kysely';
import { execute, query, queryJson } from '../database/query.js';
import type { Failure } from '../events/failure.js';
import { turnOf } from './message.js';
import type { Message } from './message.js';

export interface Standing {
  /** The number of the last event of its subject that was applied. */
  last: number | null;
  /** Its stamp, if it had one. */
  lastStamp: number | null;
  /** If there is none, the number of the first one that is kept. */
  firstKept: number | null;
  /** An older event is kept that waits for no other. That happens when a restore has split the subject's history. */
  behindKept: boolean;
  /** The highest number whose id has been pruned, and a time before which all such events were made. */
  prunedThrough: number | null;
  prunedBefore: number | null;
  failed: boolean;
  /** It has failed, and is no dead letter, or no longer one. */
  retried: boolean;
  applied: boolean;
  /** Of the data that was applied under its id. */
  digest: string | null;
  attempts: number | null;
  discarded: boolean | null;
  /** Set if these very bytes have failed, and are not due. */
  resting: 'dead-letter' | 'waiting' | null;
}

const COLUMNS = sql`consumer, source, id, sequence, subject, stamp, previous_stamp, body`;
const REPLACING = sql`
  on conflict (consumer, source, id, sequence) do update set stamp = excluded.stamp,
    previous_stamp = excluded.previous_stamp, body = excluded.body, due_at = excluded.due_at, dead_at = excluded.dead_at`;
/** A restored producer may add an event again under its old number. Its successors then wait for the newer stamp. */
const IS_NO_OLDER = sql`coalesce(excluded.stamp, 0) >= coalesce(w.stamp, 0)`;

/** As the type `saga_chaos.inbox_message` has them. */
function fieldsOf({ consumer, source, id, sequence, subject, stamps }: Message): RawBuilder<unknown> {
  return sql.join([consumer, source, id, sequence, subject, stamps?.own ?? null, stamps?.previous ?? null]);
}

/** Waits for the message's turn among all processes, which lasts for the transaction. Nothing, if it does not come. */
export async function takeTurn<Tables>(
  transaction: Kysely<Tables>,
  message: Message,
  waitMs: number,
): Promise<Standing | null | undefined> {
  const standing = sql<Standing | null>`
    select coalesce(saga_chaos.inbox_standing(
      row(${fieldsOf(message)}), ${message.body}, ${turnOf(message)}, ${waitMs})::text, 'null') as json`;
  return (await queryJson(transaction, standing))[0];
}

/** Records the message as dealt with. Resolves to whether another of its subject was waiting for it. */
export async function advance<Tables>(
  transaction: Kysely<Tables>,
  message: Message,
  isLast: boolean,
): Promise<boolean> {
  const freed = sql<boolean>`
    select saga_chaos.inbox_advance(row(${fieldsOf(message)}), ${message.digest ?? null}, ${isLast})::text as json`;
  return (await queryJson(transaction, freed))[0]!;
}

/** Keeps a message that failed or, with no `failure`, that came before its turn. */
export function keep<Tables>(
  transaction: Kysely<Tables>,
  message: Message,
  failure?: Failure,
): Promise<void> {
  const kept = sql`
    insert into saga_chaos.inbox_waiting as w (${COLUMNS}, due_at, attempts, error, dead_at)
    values (${fieldsOf(message)}, ${message.body}, clock_timestamp() + ${failure?.retryMs ?? null} * interval '1 millisecond',
      ${failure ? 1 : 0}, ${failure?.error ?? null}, case when ${failure?.retryMs === null} then now() end)
    ${REPLACING}, attempts = w.attempts + excluded.attempts, error = excluded.error
    where ${IS_NO_OLDER}`;
  return execute(transaction, kept);
}

/**
 * Keeps a message that cannot be settled in time. Without the turn, nothing can be decided about it, so it is due at
 * once. One that was due already goes behind the others.
 */
export function setAside<Tables>(db: Kysely<Tables>, message: Message): Promise<void> {
  const kept = sql`
    insert into saga_chaos.inbox_waiting as w (${COLUMNS}, due_at) values (${fieldsOf(message)}, ${message.body}, clock_timestamp())
    ${REPLACING}, error = case when w.dead_at is null then w.error end
    where ${IS_NO_OLDER} and (w.body <> excluded.body or w.due_at <= excluded.due_at)`;
  return execute(db, kept);
}

/** Kept messages whose time has come, other than those of the `busy` turns. */
export async function dueMessages<Tables>(
  db: Kysely<Tables>,
  consumer: string,
  limit: number,
  busy: string[],
): Promise<Buffer[]> {
  const due = sql<{ body: string }>`
    select encode(body, 'hex') as body from saga_chaos.inbox_waiting where consumer = ${consumer} and due_at <= now()
      and jsonb_build_array(consumer, source, coalesce(subject, id)) <> all(${busy}::jsonb[])
    order by due_at limit ${limit}`;
  return (await query(db, due)).map(({ body }) => Buffer.from(body, 'hex'));
}
