import { sql } from 'kysely';
import type { Kysely, RawBuilder } from 'kysely';
import type { Failure } from '../events/failure.js';
import { turnOf } from './message.js';
import type { Message } from './message.js';

export interface Standing {
  /** The number of the last event of its subject that was applied. */
  last: number | null;
  /** If there is none, the number of the first one that is kept. */
  firstKept: number | null;
  /** The highest number whose id has been pruned, and a time before which all such events were made. */
  prunedThrough: number | null;
  prunedBefore: number | null;
  failed: boolean;
  applied: boolean;
  attempts: number | null;
  discarded: boolean | null;
  /** Set if these very bytes have failed, and are not due. */
  resting: 'dead-letter' | 'waiting' | null;
}

function itself({ consumer, source, id, sequence }: Message): RawBuilder<unknown> {
  return sql`(consumer, source, id, sequence) = (${consumer}, ${source}, ${id}, ${sequence})`;
}

function itsSubject({ consumer, source, subject }: Message): RawBuilder<unknown> {
  return sql`(consumer, source, subject) = (${consumer}, ${source}, ${subject})`;
}

/** Waits for the message's turn among all processes, which lasts for the transaction. Nothing, if it does not come. */
export async function takeTurn<Tables>(
  transaction: Kysely<Tables>,
  message: Message,
  waitMs: number,
): Promise<Standing | undefined> {
  const { consumer, source, id, body } = message;
  const turn = sql<{ taken: boolean }>`select saga_chaos.inbox_turn(${turnOf(message)}, ${waitMs}) as taken`;
  if (!(await turn.execute(transaction)).rows[0]!.taken) return undefined;
  // A statement of its own, so that it sees what the turn before committed.
  const { rows } = await sql<Standing>`
    select last_sequence as last, pruned_through as "prunedThrough", error is not null as failed,
      (1000 * extract(epoch from pruned_before))::float8 as "prunedBefore",
      case when last_sequence is null then (
        select sequence from saga_chaos.inbox_waiting where ${itsSubject(message)} and sequence > 0
        order by sequence limit 1) end as "firstKept",
      exists (select from saga_chaos.inbox where (consumer, source, id) = (${consumer}, ${source}, ${id})) as applied,
      attempts, discarded, case when body <> ${body} then null
        when dead_at is not null then 'dead-letter' when due_at > clock_timestamp() then 'waiting' end as resting
    from (select) as one
    left join (select * from saga_chaos.inbox_subjects where ${itsSubject(message)}) as its on true
    left join (select * from saga_chaos.inbox_waiting where ${itself(message)}) as kept on true`.execute(
    transaction,
  );
  return rows[0];
}

/** Records the message as dealt with. Resolves to whether the next one of its subject was waiting for it. */
export async function advance<Tables>(transaction: Kysely<Tables>, message: Message): Promise<boolean> {
  const { consumer, source, subject, id, sequence } = message;
  const { rows } = await sql`
    with noted as (
      insert into saga_chaos.inbox (consumer, source, id, subject, sequence)
      values (${consumer}, ${source}, ${id}, ${subject}, nullif(${sequence}, 0)) on conflict do nothing
    ), counted as (
      insert into saga_chaos.inbox_subjects as s (consumer, source, subject, last_sequence)
      select ${consumer}, ${source}, ${subject}, ${sequence} where ${sequence > 0}
      on conflict (consumer, source, subject)
      do update set last_sequence = greatest(s.last_sequence, excluded.last_sequence)
    ), removed as (
      delete from saga_chaos.inbox_waiting where ${itself(message)}
    )
    update saga_chaos.inbox_waiting set due_at = now()
    where ${itsSubject(message)} and sequence = nullif(${sequence}::bigint, 0) + 1
      and due_at is null and dead_at is null
    returning id`.execute(transaction);
  return rows.length > 0;
}

/** Keeps a message that failed or, with no `failure`, that came before its turn. */
export async function keep<Tables>(
  transaction: Kysely<Tables>,
  message: Message,
  failure?: Failure,
): Promise<void> {
  const { consumer, source, subject, id, sequence, body } = message;
  await sql`
    insert into saga_chaos.inbox_waiting as w
      (consumer, source, id, sequence, subject, body, due_at, attempts, error, dead_at)
    values (${consumer}, ${source}, ${id}, ${sequence}, ${subject}, ${body},
      clock_timestamp() + ${failure?.retryMs ?? null} * interval '1 millisecond', ${failure ? 1 : 0},
      ${failure?.error ?? null}, case when ${failure?.retryMs === null} then now() end)
    on conflict (consumer, source, id, sequence) do update
    set body = excluded.body, due_at = excluded.due_at, attempts = w.attempts + excluded.attempts,
      error = excluded.error, dead_at = excluded.dead_at`.execute(transaction);
}

/**
 * Keeps a message that cannot be settled in time. Without the turn, nothing can be decided about it, so it is due at
 * once. One that was due already goes behind the others.
 */
export async function setAside<Tables>(db: Kysely<Tables>, message: Message): Promise<void> {
  const { consumer, source, subject, id, sequence, body } = message;
  await sql`
    insert into saga_chaos.inbox_waiting as w (consumer, source, id, sequence, subject, body, due_at)
    values (${consumer}, ${source}, ${id}, ${sequence}, ${subject}, ${body}, clock_timestamp())
    on conflict (consumer, source, id, sequence) do update
    set body = excluded.body, due_at = excluded.due_at, dead_at = null
    where w.body <> excluded.body or w.due_at <= excluded.due_at`.execute(db);
}

/** Kept messages whose time has come, other than those of the `busy` turns. */
export async function dueMessages<Tables>(
  db: Kysely<Tables>,
  consumer: string,
  limit: number,
  busy: string[],
): Promise<Buffer[]> {
  const { rows } = await sql<{ body: Buffer }>`
    select body from saga_chaos.inbox_waiting where consumer = ${consumer} and due_at <= now()
      and jsonb_build_array(consumer, source, coalesce(subject, id)) <> all(${busy}::jsonb[])
    order by due_at limit ${limit}`.execute(db);
  return rows.map(({ body }) => body);
}
