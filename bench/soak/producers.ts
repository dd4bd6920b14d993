import { setTimeout as sleep } from 'node:timers/promises';
import { sql, type Kysely } from 'kysely';
import { addToOutbox } from '../../activities/index.js';
import type { Random } from '../../chaos/core/random.js';

const SUBJECTS = Array.from({ length: 1000 }, (_, index) => `s${index}`);
const PRODUCERS = 4;
const MOST_PER_TRANSACTION = 8;

/** One row for each event, committed with it. The rows that are there in the end are the events that survived. */
export const COMMITTED = sql`
  create table subjects (subject text primary key);
  insert into subjects values ${sql.join(SUBJECTS.map((subject) => sql`(${sql.lit(subject)})`))};
  create table committed (number integer primary key, subject text not null)`;

export interface Producers {
  /** Events whose commit was answered. A failover or a restore may have taken some back since. */
  committed: number;
  stop(): Promise<void>;
}

/**
 * Producers share the subjects. An event gets its number under its subject's lock, so a subject's numbers grow in the
 * order of commits, across restores too. One transaction in 20 rolls back, and its numbers are negative.
 */
export function startProducers(
  db: Kysely<unknown>,
  random: Random,
  isWanted: (committed: number) => boolean,
): Producers {
  let [last, stopped] = [0, false];

  async function commit(size: number, undone: boolean): Promise<void> {
    const chosen = Array.from({ length: size }, () => random.pick(SUBJECTS)!);
    await db.transaction().execute(async (transaction) => {
      await sql`select from subjects where subject = any(${chosen}) order by subject for update`.execute(
        transaction,
      );
      const numbers = chosen.map(() => (undone ? -++last : ++last));
      await sql`insert into committed select * from unnest(${numbers}::integer[], ${chosen}::text[])`.execute(
        transaction,
      );
      for (const [index, number] of numbers.entries()) {
        const event = { source: 'soak', type: 'counted', subject: chosen[index]!, data: { number } };
        await addToOutbox(transaction, { key: String(number) }, event);
      }
      if (undone) throw new Error('Rolled back');
    });
    producers.committed += size;
  }

  async function produce(): Promise<void> {
    for (let turn = 1; !stopped; turn++) {
      const size = 1 + (turn % MOST_PER_TRANSACTION);
      // Whether a failed one was committed is read from the table in the end.
      if (isWanted(producers.committed)) await commit(size, turn % 20 === 0).catch(() => sleep(5));
      else await sleep(20);
    }
  }

  const producers: Producers = {
    committed: 0,
    async stop() {
      stopped = true;
      await running;
    },
  };
  const running = Promise.all(Array.from({ length: PRODUCERS }, produce));
  return producers;
}
