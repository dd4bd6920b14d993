import { sql } from 'kysely';
import type { Kysely, RawBuilder } from 'kysely';
import { execute, query, queryJson } from '../database/query.js';

export interface DeadLetter {
  id: string;
  /** The consumer that could not apply it, or `null` if the relay could not deliver it. */
  consumer: string | null;
  source: string;
  subject: string | null;
  error: string;
  deadAt: Date;
  /** How many later events of its subject wait behind it. */
  behind: number;
  /** The message as it was sent or received. */
  body: string;
}

/** Each key that is given narrows the choice. */
export interface DeadLetterFilter {
  ids?: string[];
  subject?: string;
  consumer?: string;
}

function chosen({ ids, subject, consumer }: DeadLetterFilter): RawBuilder<unknown> {
  return sql`(
    select * from (
      select o.id, null as consumer, s.source, s.subject, q.error, q.dead_at, q.stream, q.sequence, null::bigint as stamp,
        convert_to(o.event::text, 'UTF8') as body
      from saga_chaos.outbox_queue q
      join saga_chaos.outbox o using (position) join saga_chaos.outbox_subjects s on s.stream = q.stream
      where q.dead_at is not null
      union all
      select id, consumer, source, subject, error, dead_at, null, sequence, stamp, body
      from saga_chaos.inbox_waiting where dead_at is not null
    ) as letters
    where ${ids ? sql`id = any(${ids})` : sql`true`}
      and ${subject === undefined ? sql`true` : sql`subject = ${subject}`}
      and ${consumer === undefined ? sql`true` : sql`consumer = ${consumer}`})`;
}

/** The oldest `limit` dead letters of the outbox and the inboxes in this database. */
export async function listDeadLetters<Tables>(
  db: Kysely<Tables>,
  filter: DeadLetterFilter = {},
  limit = 100,
): Promise<DeadLetter[]> {
  const letters = sql<Omit<DeadLetter, 'deadAt'> & { deadAt: string }>`
    select id, consumer, source, subject, error, dead_at as "deadAt", encode(body, 'hex') as body, (
      (select count(*) from saga_chaos.outbox_queue q where q.stream = d.stream and q.sequence > d.sequence) +
      (select count(*) from saga_chaos.inbox_waiting w
       where array[w.consumer, w.source, w.subject] = array[d.consumer, d.source, d.subject] and w.sequence > 0
         and coalesce(w.stamp > d.stamp, w.sequence > nullif(d.sequence, 0))))::integer as behind
    from (select * from ${chosen(filter)} as dead order by dead_at, id limit ${limit}) as d
    order by dead_at, id`;
  return (await query(db, letters)).map((row) => ({
    ...row,
    deadAt: new Date(row.deadAt),
    body: Buffer.from(row.body, 'hex').toString(),
  }));
}

function revive<Tables>(db: Kysely<Tables>, filter: DeadLetterFilter, discard: boolean): Promise<string[]> {
  const change = sql`dead_at = null, due_at = now(), attempts = 0, discarded = ${discard}`;
  const transaction = db.transaction().setIsolationLevel('read committed');
  return transaction.execute(async (turn) => {
    await execute(turn, sql`select saga_chaos.relay_turn(), pg_notify('saga_chaos_outbox', '')`);
    const revived = sql<string>`
      with dead as materialized ${chosen(filter)},
      unsent as (
        update saga_chaos.outbox_queue q set ${change}
        from dead where (q.stream, q.sequence) = (dead.stream, dead.sequence)
      ), unapplied as (
        update saga_chaos.inbox_waiting w set ${change}
        from dead where (w.consumer, w.source, w.id, w.sequence) = (dead.consumer, dead.source, dead.id, dead.sequence)
      ), resent as (
        insert into saga_chaos.outbox_queue (stream, sequence, position)
        select stream, sequence, position from saga_chaos.outbox
        where not ${discard} and id = any(array(select id from dead) || ${filter.ids ?? []}::text[])
          and not exists (select from dead where dead.id = outbox.id and dead.consumer is null)
        for share on conflict do nothing returning position
      )
      select to_json(id)::text as json from dead
      union select to_json(id)::text from saga_chaos.outbox join resent using (position)`;
    return queryJson(turn, revived);
  });
}

/**
 * Has dead letters tried again, and resolves to their ids. A consumer's copy may have been spoilt on its way,
 * so an event that this database's outbox still keeps is also sent again, as is one named in `ids`.
 */
export function redrive<Tables>(db: Kysely<Tables>, filter: DeadLetterFilter = {}): Promise<string[]> {
  return revive(db, filter, false);
}

/** Gives up on dead letters, so that their subjects' later events can follow. Resolves to their ids. */
export function discard<Tables>(db: Kysely<Tables>, filter: DeadLetterFilter): Promise<string[]> {
  return revive(db, filter, true);
}
