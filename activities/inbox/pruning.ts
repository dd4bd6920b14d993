import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import { query } from '../database/query.js';
import { startLoop } from '../loop.js';
import type { Loop, LoopOptions } from '../loop.js';

interface PruningOptions<Tables> extends Pick<LoopOptions, 'onError'> {
  db: Kysely<Tables>;
  consumer: string;
  keepMs: number;
  keepUnorderedMs: number;
}

const EVERY_MS = 60_000;
const BATCH = 1000;
/** Postgres has no dates much further back. */
const FOR_EVER_MS = 1000 * 365 * 24 * 3_600_000;

/** Deletes the ids of applied events once they are old, a batch at a time. */
export function startPruning<Tables>(options: PruningOptions<Tables>): Loop {
  const { db, consumer, keepMs, keepUnorderedMs, onError } = options;

  async function prune(ordered: boolean, ms: number): Promise<boolean> {
    if (ms > FOR_EVER_MS) return false;
    const pruned = sql<{ count: number }>`
      select saga_chaos.inbox_prune(${consumer}, ${ordered}, ${ms} * interval '1 millisecond', ${BATCH}) as count`;
    return (await query(db, pruned))[0]!.count === BATCH;
  }

  return startLoop({ intervalMs: Math.min(keepMs, keepUnorderedMs, EVERY_MS), onError }, async () =>
    [await prune(true, keepMs), await prune(false, keepUnorderedMs)].includes(true),
  );
}
