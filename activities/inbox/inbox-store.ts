import { sql } from 'kysely';
import type { Kysely, RawBuilder } from 'kysely';
import type { Failure } from '../events/failure.js';
import type { Message } from './message.js';

export interface Standing {
  /** The number of the last event of its subject that was applied. */
  last: number | null;
  /** The number of the first one that is kept. */
  firstKept: number | null;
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

/** Waits for the message's turn, which lasts for the transaction: its duplicates and its subject's events queue here. */
export async function takeTurn<Tables>(transaction: Kysely<Tables>, message: Message): Promise<Standing> {
  const { consumer, source, subject, id, body } = message;
  const turn = JSON.stringify([consumer, source, subject ?? id]);
  await sql`select pg_advisory_xact_lock(hashtextextended(${turn}, 0))`.execute(transaction);
  // A statement of its own, so that it sees what the turn before committed.
  const { rows } = await sql<Standing>`
    select (select last_sequence from saga_chaos.inbox_subjects where ${itsSubject(message)}) as last,
      (select min(sequence) from saga_chaos.inbox_waiting where ${itsSubject(message)} and sequence > 0) as "firstKept",
      exists (select from saga_chaos.inbox where (consumer, source, id) = (${consumer}, ${source}, ${id})) as applied,
      attempts, discarded, case when body <> ${body} then null
        when dead_at is not null then 'dead-letter' when due_at > clock_timestamp() then 'waiting' end as resting
    from (select) as one left join saga_chaos.inbox_waiting on ${itself(message)}`.execute(transaction);
  return rows[0]!;
}

/** Records the message as dealt with. Resolves to whether the next one of its subject was waiting for it. */
export async function advance<Tables>(transaction: Kysely<Tables>, message: Message): Promise<boolean> {
  const { consumer, source, subject, id, sequence } = message;
  const { rows } = await sql`
    with noted as (
      insert into saga_chaos.inbox (consumer, source, id) values (${consumer}, ${source}, ${id}) on conflict do nothing
    ), counted as (
      insert into saga_chaos.inbox_subjects as s (consumer, source, subject, last_sequence)
      select ${consumer}, ${source}, ${subject}, ${sequence} where ${sequence > 0}
      on conflict (consumer, source, subject)
      do update set last_sequence = greatest(s.last_sequence, excluded.last_sequence)
    ), removed as (
      delete from saga_chaos.inbox_waiting where ${itself(message)}
    )
    update saga_chaos.inbox_waiting set due_at = now()
    where ${itsSubject(message)} and sequence - 1 = nullif(${sequence}, 0) and due_at is null and dead_at is null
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

/** Kept messages whose time has come. */
export async function dueMessages<Tables>(
  db: Kysely<Tables>,
  consumer: string,
  limit: number,
): Promise<Buffer[]> {
  const { rows } = await sql<{ body: Buffer }>`
    select body from saga_chaos.inbox_waiting where consumer = ${consumer} and due_at <= now()
    order by due_at limit ${limit}`.execute(db);
  return rows.map(({ body }) => body);
}
