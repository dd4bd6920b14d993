// SQLite has no server to tell of its changes, so each reading is compared with the one before.
import { renameSync } from 'node:fs';
import type sqlite from 'node-sqlite3-wasm';
import { TRIAL_IDS } from '../../core/plan.js';
import type { Row, RowChange } from '../change-feed.js';
import { readImage, type OpenImage, type SqliteImage } from './sqlite-image.js';

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** A number that no double holds stays text, and bytes may be text too. */
const plain = (value: unknown): unknown =>
  typeof value === 'bigint'
    ? String(value)
    : value instanceof Uint8Array
      ? Buffer.from(value).toString('latin1')
      : value;

/** The rows of `side` that the other side lacks, by their keys. */
function rowsOnlyIn(db: sqlite.Database, side: string, other: string, table: string): Map<string, Row> {
  const columnsIn = (schema: string): { name: string; pk: number }[] =>
    db.all('select name, pk from pragma_table_info(?, ?)', [table, schema]) as { name: string; pk: number }[];
  const [own, others] = [columnsIn(side), columnsIn(other)];
  if (own.length === 0) return new Map();
  const names = own.flatMap(({ name }) =>
    others.length === 0 || others.some((each) => each.name === name) ? name : [],
  );
  const primary = own.flatMap(({ name, pk }) => (pk > 0 ? name : []));
  const key = primary.length > 0 ? primary : ['_rowid_'];
  // A column's own collation may take two values for one, or be the project's and so missing here.
  const list = [...new Set([...key, ...names])].map(
    (name) => `${quoted(name)} collate binary as ${quoted(name)}`,
  );
  const selects = [side, ...(others.length > 0 ? [other] : [])].map(
    (schema) => `select ${list.join()} from ${schema}.${quoted(table)}`,
  );
  return new Map(
    db
      .all(selects.join(' except '))
      .map((row) => [
        JSON.stringify(key.map((name) => plain(row[name]))),
        Object.fromEntries(names.map((name) => [name, plain(row[name])])),
      ]),
  );
}

export class SqliteFeed {
  private image?: SqliteImage;

  /** `scratch` is the path of a file of its own. `prefix` goes before each table's name. */
  constructor(
    private readonly file: string,
    private readonly scratch: string,
    private readonly openImage: OpenImage,
    private readonly prefix = '',
  ) {}

  /** The rows that differ from the last reading's, if they are `wanted`. */
  read(wanted: boolean): RowChange[] {
    const [known, image] = [this.image, readImage(this.file, this.image)];
    if (image === known) return [];
    this.image = image;
    const rows = this.openImage(`${this.scratch}.next`, image, (db) =>
      wanted && known ? this.compare(db) : [],
    );
    renameSync(`${this.scratch}.next`, this.scratch);
    return rows;
  }

  private compare(db: sqlite.Database): RowChange[] {
    db.run('attach ? as earlier', this.scratch);
    const tables = db.all(
      `select distinct name from pragma_table_list where type = 'table' and name not glob 'sqlite_*' order by name`,
    );
    return (tables as { name: string }[]).flatMap(({ name }) => {
      const [before, after] = [
        rowsOnlyIn(db, 'earlier', 'main', name),
        rowsOnlyIn(db, 'main', 'earlier', name),
      ];
      const table = this.prefix + name.replace(TRIAL_IDS, ':id');
      return [...new Set([...before.keys(), ...after.keys()])].map((key) => ({
        table,
        key,
        before: before.get(key),
        after: after.get(key),
      }));
    });
  }
}
