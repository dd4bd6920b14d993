import { randomUUID } from 'node:crypto';
import { maskIds } from '../../core/mask-ids.js';
import type { Row, RowChange } from '../change-feed.js';
import type { Monitored } from './monitor.js';
import type { ItemChange, KeyChange } from './shadow.js';

/** Redis takes a missing key or field for a zero in these. */
const INCREMENT = /^[hz]?(incr|decr)/;

/**
 * A string is a row. So is a hash, with the fields that are plain words as its columns. Any other field is a row of
 * its own, as is each member of a set and each item of a list.
 */
export function keyRows(
  { db, verb }: Monitored,
  [key, typeBefore, typeAfter, items]: KeyChange,
): RowChange[] {
  const table = maskIds(key);
  const zero = INCREMENT.test(verb) ? '0' : null;
  const type = typeAfter === 'none' ? typeBefore : typeAfter;
  const isColumn = ([name]: ItemChange): boolean => type === 'hash' && maskIds(name) === name;
  const column = type === 'zset' ? 'score' : 'value';
  const rowOf = (value: string | null): Row | undefined => (value === null ? undefined : { [column]: value });

  const rows: RowChange[] = items
    .filter((item) => !isColumn(item))
    .map(([name, before, after]) => ({
      ...{ table, key: JSON.stringify([db, key, name]) },
      ...{ before: rowOf(before ?? zero), after: rowOf(after) },
    }));
  const columns = items.filter(isColumn);
  if (columns.length === 0) return rows;
  const before = Object.fromEntries(columns.map(([name, value]) => [name, value ?? zero]));
  const after = Object.fromEntries(columns.map(([name, , value]) => [name, value]));
  return rows.concat({
    ...{ table, key: JSON.stringify([db, key, '']) },
    before: typeBefore === 'none' && !zero ? undefined : before,
    after: typeAfter === 'none' ? undefined : after,
  });
}

/** A row that is known only from the command that added or removed it. */
export function looseRow(key: Buffer, side: 'before' | 'after', words: Buffer[]): RowChange {
  return { table: maskIds(String(key)), key: randomUUID(), [side]: { command: words.join(' ') } };
}

/** What the server says has changed, where no values show it: in a stream, or in a key's time to live. */
export function eventRows({ db, verb, words, events }: Monitored): RowChange[] {
  return events.flatMap(({ key, name }): RowChange | [] => {
    if (!verb.includes(name) && !(verb === 'unlink' && name === 'del')) return [];
    if (/^[xs]add$/.test(name)) return looseRow(key, 'after', words);
    if (/(del|rem|pop)$/.test(name)) return looseRow(key, 'before', words);
    if (name !== 'expire' && name !== 'persist') return [];
    const row = { table: maskIds(String(key)), key: JSON.stringify([db, String(key), '']) };
    return { ...row, before: {}, after: { [name]: true } };
  });
}
