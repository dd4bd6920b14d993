import { sql } from 'kysely';
import type { Kysely, RawBuilder } from 'kysely';
import { query } from '../database/query.js';

export interface Backlog {
  /** A consumer's name, or `null` for the outbox. */
  consumer: string | null;
  /** Not yet delivered or applied, dead letters and the events behind them included. */
  waiting: number;
  deadLetters: number;
  /** The age of the oldest of them, or 0. This is the figure to alert on. */
  oldestMs: number;
}

const OUTBOX = sql`
  select null, waiting, dead, (select added_at from saga_chaos.outbox where position = first)
  from (select count(*), count(dead_at), min(position) from saga_chaos.outbox_queue) q (waiting, dead, first)`;
const WAITING = sql`count(*), count(dead_at), min(received_at) from saga_chaos.inbox_waiting`;

function described(counts: RawBuilder<unknown>): RawBuilder<Backlog> {
  return sql`
    select consumer, waiting::integer, dead::integer as "deadLetters",
      coalesce(round(extract(epoch from now() - oldest) * 1000), 0)::float8 as "oldestMs"
    from (${counts}) as counts (consumer, waiting, dead, oldest)
    order by consumer nulls first`;
}

/** What waits in the outbox, and then in each inbox that has anything waiting. */
export function backlog<Tables>(db: Kysely<Tables>): Promise<Backlog[]> {
  const all = described(sql`${OUTBOX} union all select consumer, ${WAITING} group by consumer`);
  return query(db, all);
}

/** What waits in one consumer's inbox or, with `null`, in the outbox. */
export async function backlogOf<Tables>(
  db: Kysely<Tables>,
  consumer: string | null,
): Promise<Backlog & { database: string }> {
  const counts = consumer === null ? OUTBOX : sql`select null, ${WAITING} where consumer = ${consumer}`;
  const [own] = await query(
    db,
    sql<Backlog & { database: string }>`
    select *, current_database() as database from (${described(counts)}) as own`,
  );
  return { ...own!, consumer };
}
