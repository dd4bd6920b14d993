import { sql } from 'kysely';
import type { Kysely } from 'kysely';

export interface Backlog {
  /** A consumer's name, or `null` for the outbox. */
  consumer: string | null;
  /** Not yet delivered or applied, dead letters and the events behind them included. */
  waiting: number;
  deadLetters: number;
  /** The age of the oldest of them, or 0. This is the figure to alert on. */
  oldestMs: number;
}

/** What waits in the outbox, and then in each inbox that has anything waiting. */
export async function backlog<Tables>(db: Kysely<Tables>): Promise<Backlog[]> {
  const { rows } = await sql<Backlog>`
    select consumer, waiting::integer, dead::integer as "deadLetters",
      coalesce(round(extract(epoch from now() - oldest) * 1000), 0)::float8 as "oldestMs"
    from (
      select null, waiting, dead, (select added_at from saga_chaos.outbox where position = first)
      from (select count(*), count(dead_at), min(position) from saga_chaos.outbox_queue) q (waiting, dead, first)
      union all
      select consumer, count(*), count(dead_at), min(received_at) from saga_chaos.inbox_waiting group by consumer
    ) as counts (consumer, waiting, dead, oldest)
    order by consumer nulls first`.execute(db);
  return rows;
}
