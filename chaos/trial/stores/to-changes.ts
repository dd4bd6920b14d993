import { hash } from 'node:crypto';
import type { Change } from '../../core/change.js';
import type { Observation, StoreName } from '../../core/observation.js';
import type { Point } from '../../core/plan.js';
import type { Row, RowChange } from '../../protocols/change-feed.js';
import { difference, nameOf, numbersIn } from './amounts.js';

export interface Committed {
  at: Point;
  store: StoreName;
  rows: RowChange[];
}

/** Tells the rows of a table with no primary key apart, by following their contents from change to change. */
class KeylessRows {
  private readonly byContent = new Map<string, string[]>();
  private inserted = 0;

  keyOf({ table, before, after }: RowChange): string {
    const known = before && this.byContent.get(JSON.stringify([table, before]))?.pop();
    const key = known ?? (before ? JSON.stringify(unchanged(before, after)) : String(++this.inserted));
    const content = JSON.stringify([table, after]);
    if (after) this.byContent.set(content, [...(this.byContent.get(content) ?? []), key]);
    return key;
  }
}

/** A row whose primary key is changed stays the same row. */
class KeyedRows {
  private readonly firstKeys = new Map<string, string>();
  private moved = 0;

  keyOf({ table, key, newKey = key }: RowChange): string | undefined {
    if (key === undefined) return undefined;
    const first = this.firstKeys.get(`${table} ${key}`) ?? key;
    // Another row may now be given the old key.
    if (newKey !== key)
      this.firstKeys.set(`${table} ${key}`, `${key} ${++this.moved}`).set(`${table} ${newKey}`, first);
    return first;
  }
}

/** Other trials may change such a row in between, so it is known by the columns that stay. */
function unchanged(before: Row, after = before): unknown[] {
  return Object.entries(before).filter(
    ([name, value]) => JSON.stringify(value) === JSON.stringify(after[name]),
  );
}

/** A trial's transactions, in the order of their commits, as its journal may hold them. */
export function toChanges(trial: string, transactions: Committed[]): Observation[] {
  const [keyed, keyless] = [new KeyedRows(), new KeylessRows()];
  /** The numbers that a change brought into being, by activity, row and path. */
  const created = new Map<string, { value: string; change: Change }>();

  const entries = transactions.map(({ at, store, rows }) => {
    const changes: Change[] = [];
    for (const change of rows) {
      const { table, before, after } = change;
      if (JSON.stringify(before) === JSON.stringify(after)) continue;
      const key = keyed.keyOf(change) ?? keyless.keyOf(change);
      const row = hash('sha256', JSON.stringify([trial, table, key])).slice(0, 12);
      const made: Change = { table, row, kind: !before ? 'insert' : after ? 'update' : 'delete' };
      changes.push(made);
      const old = numbersIn(before);
      for (const [path, value] of numbersIn(after)) {
        const id = JSON.stringify([at.activity, row, path]);
        if (!old.has(path)) created.set(id, { value, change: made });
        const amount = difference(old.get(path) ?? value, value);
        if (amount === 0) continue;
        // An upsert that runs twice inserts an amount, and then adds it. Any other new number may be a secret.
        const first = created.get(id);
        created.delete(id);
        for (const each of Number(first?.value) === amount ? [first!.change, made] : [made])
          each.amounts = { ...each.amounts, [nameOf(path)]: amount };
      }
    }
    return { type: 'changes' as const, at, store, changes };
  });
  return entries.filter(({ changes }) => changes.length > 0);
}
