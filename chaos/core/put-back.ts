/**
 * Gives a store the data that it had when it was saved. It first calls `stopWorkers` if it is about to end a session, or to
 * drop a table that a worker may remember having made.
 */
export type PutBack = (stopWorkers: () => Promise<void>) => Promise<void>;

/** How long a transaction that is open between two trials is given to end by itself. */
export const STRAGGLER_MS = 500;

/** A setting of the Postgres session that puts data back, whose changes nobody needs to hear of. */
export const PUTTING_BACK = 'saga_chaos.putting_back';

export const lostTable = (table: string): string =>
  `A trial dropped the table ${table}, so the next could not start from the same data. Have the suite's input make that table.`;
