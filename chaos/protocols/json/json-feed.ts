// A JSON file that a project keeps its data in. Each reading is compared with the one before.
import { existsSync, readFileSync } from 'node:fs';
import { isRecord } from '../../core/garbage.js';
import { maskIds } from '../../core/mask-ids.js';
import { parseJson } from '../../core/parse-json.js';
import type { Row, RowChange } from '../change-feed.js';

type Rows = Map<string, { table: string; row: Row }>;

export const jsonIn = (bytes: Buffer): unknown => parseJson(new TextDecoder().decode(bytes));

/** Each member of a list is a row, and so are the plain values of each object that is in no list. */
function rowsOf(value: unknown, path: string[], rows: Rows = new Map()): Rows {
  const table = path.map(maskIds).join('.');
  const add = (key: unknown, row: Row): unknown => rows.set(JSON.stringify([path, key]), { table, row });
  if (Array.isArray(value)) {
    const ids = value.map((member) => (isRecord(member) ? member.id : undefined));
    const hasIds = !ids.includes(undefined) && new Set(ids).size === ids.length;
    value.forEach((member: unknown, index) =>
      add(hasIds ? ids[index] : index, isRecord(member) ? member : { value: member }),
    );
  } else if (isRecord(value)) {
    const plain = Object.entries(value).filter(([, inner]) => !inner || typeof inner !== 'object');
    if (plain.length > 0) add(null, Object.fromEntries(plain));
    for (const [name, inner] of Object.entries(value)) rowsOf(inner, [...path, name], rows);
  }
  return rows;
}

export class JsonFeed {
  private bytes?: Buffer;
  private rows?: Rows;

  /** `name` goes before each table's. */
  constructor(
    private readonly file: string,
    private readonly name: string,
  ) {}

  /** The rows that differ from the last reading's, if they are `wanted`. */
  read(wanted: boolean): RowChange[] {
    const bytes = existsSync(this.file) ? readFileSync(this.file) : Buffer.from('null');
    const value = this.bytes?.equals(bytes) ? undefined : jsonIn(bytes);
    // A file that is half written is read once its writer has ended.
    if (value === undefined) return [];
    const [before, after] = [this.rows, rowsOf(value, [this.name])];
    [this.bytes, this.rows] = [bytes, after];
    if (!wanted || !before) return [];
    return [...new Map([...before, ...after])]
      .map(([key, { table }]) => ({ table, key, before: before.get(key)?.row, after: after.get(key)?.row }))
      .filter((change) => JSON.stringify(change.before) !== JSON.stringify(change.after));
  }
}
