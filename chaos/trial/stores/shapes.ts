import { isDeepStrictEqual } from 'node:util';
import type { Transaction } from '../../protocols/change-feed.js';

/** The same for transactions that do the same things to the same columns. */
export function shapeOf({ rows }: Transaction): string {
  const shapes = rows.map(({ table, before, after }) => {
    if (!before || !after) return `${before ? 'delete' : 'insert'} ${table}`;
    const changed = Object.keys(after).filter((name) => !isDeepStrictEqual(before[name], after[name]));
    return `update ${table} ${changed.join()}`;
  });
  return [...new Set(shapes)].sort().join('\n');
}

/**
 * A web server may also write with no request open, and such work can overlap a request by chance. A trial is compared
 * with its clean one, so each shape of transaction keeps the side that it was first found on.
 */
export class Shapes {
  private readonly background = new Set<string>();
  /** The names of the calls at which journals have each shape. */
  private readonly calls = new Map<string, Set<string | undefined>>();

  isBackground(shape: string): boolean {
    return this.background.has(shape);
  }

  /** Hears of one that came with no request open. Gives the calls that are known to cause it, if any are. */
  unprompted(shape: string): Set<string | undefined> | undefined {
    if (!this.calls.has(shape)) this.background.add(shape);
    return this.calls.get(shape);
  }

  /** Whether a journal may have it at that call. */
  claim(shape: string, call: string | undefined): boolean {
    if (this.background.has(shape)) return false;
    this.calls.set(shape, (this.calls.get(shape) ?? new Set<string | undefined>()).add(call));
    return true;
  }
}
