import { groupBy } from './group-by.js';
import type { Effect } from './ledger.js';

/** The ledger's rows by logical operation, each group in order. */
export function byOperation(effects: Effect[]): Effect[][] {
  return [...groupBy(effects, ({ step, operation }) => JSON.stringify([step, operation])).values()];
}

export function tally(rows: Effect[]): { done: number; undone: number } {
  const count = (type: Effect['type']): number => rows.filter((row) => row.type === type).length;
  return { done: count('done'), undone: count('undone') };
}
