// An input often names rows that have to exist. The rows that the project's seeds have made supply those ids.
import { withClient } from '../servers/postgres.js';
import { isId } from './values.js';

/** The first row may not be in a state that the saga accepts. */
const MOST_ROWS = 3;
const MOST_TABLES = 500;

export interface Table {
  name: string;
  /** As a statement has to write it. */
  path: string;
  /** The columns that identify a row by themselves. The primary key comes first. */
  keys: string[];
  /** By column: the table that it refers to. */
  references: Record<string, string>;
  rows: Record<string, unknown>[];
}

const TABLES = `
  select c.oid::regclass::text as path, c.relname as name,
    array(select attname::text from pg_index join pg_attribute on attrelid = indrelid and attnum = indkey[0]
          where indrelid = c.oid and indisunique and indnkeyatts = 1 order by indisprimary desc) as keys,
    (select coalesce(json_object_agg(attname, other.relname), '{}') from pg_constraint
     join pg_attribute on attrelid = conrelid and attnum = conkey[1] join pg_class as other on other.oid = confrelid
     where conrelid = c.oid and contype = 'f') as references
  from pg_class as c
  where relkind in ('r', 'p') and not relispartition and relnamespace::regnamespace::text !~ '^(pg_|information_schema|saga_chaos)'
  order by c.oid limit ${MOST_TABLES}`;

/** Each with its first rows. */
export function readTables(databaseUrl: string): Promise<Table[]> {
  return withClient(databaseUrl, async (client) => {
    const tables: Table[] = [];
    for (const table of (await client.query<Omit<Table, 'rows'>>(TABLES)).rows) {
      const { rows } = await client.query<{ row: Table['rows'][number] }>(
        `select to_json(t.*) as row from ${table.path} as t limit ${MOST_ROWS}`,
      );
      tables.push({ ...table, rows: rows.map(({ row }) => row) });
    }
    return tables;
  });
}

const plain = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, '');
/** `orderId` for `orders`, and `companyId` for `companies`. */
const isNamedAfter = (field: string, name: string): boolean =>
  [
    plain(name),
    plain(name).replace(/s$/, ''),
    plain(name).replace(/es$/, ''),
    plain(name).replace(/ies$/, 'y'),
  ].some((noun) => plain(field).endsWith(`${noun}id`));

/** Whether one of these calls, such as `select orders`, went to the table. */
export const isCalled = ({ name }: Table, calls: string[]): boolean =>
  calls.some((call) => call.toLowerCase().split(/\W/).includes(name.toLowerCase()));

/** The key of a table by which a field names one of its rows. `isUsed`: the saga was seen to go to that table. */
export function keyFor(field: string, { name, keys }: Table, isUsed: boolean): string | undefined {
  const same = keys.find((column) => plain(column) === plain(field));
  if (plain(field) === 'id') return isUsed ? same : undefined;
  // A table's name may begin with its module's, as `shop_order` does.
  const names = isUsed ? [name, name.replace(/^[^_]+_(?=.)/, '')] : [name];
  return same ?? (names.some((each) => isNamedAfter(field, each)) ? keys[0] : undefined);
}

/** The column of a table that holds what a field names, which may be another table's row. */
function columnFor(field: string, table: Table, isUsed: boolean): string | undefined {
  const same = Object.keys(table.rows[0]!).find((column) => plain(column) === plain(field));
  if (plain(field) === 'id') return isUsed ? same : undefined;
  return same && (isId(field) || same in table.references) ? same : keyFor(field, table, isUsed);
}

/**
 * Values for the fields, one set for each row that is worth a try. Fields are taken from one row wherever a table has
 * several of them, so that they belong together. `calls` are the names of the calls that the saga has made.
 */
export function seededValues(fields: string[], tables: Table[], calls: string[]): Map<string, unknown>[] {
  const ranked = tables
    .filter(({ rows }) => rows.length > 0)
    .map((table) => {
      const isUsed = isCalled(table, calls);
      const columns = fields.flatMap((field) => {
        const column = columnFor(field, table, isUsed);
        return column ? { field, column } : [];
      });
      const ownKeys = columns.filter(({ column }) => table.keys.includes(column)).length;
      return { table, columns, rank: 4 * columns.length + 2 * Number(isUsed) + Math.min(1, ownKeys) };
    })
    .sort((a, b) => b.rank - a.rank);

  const sets = Array.from({ length: MOST_ROWS }, (_, index) => {
    const values = new Map<string, unknown>();
    for (const { table, columns } of ranked) {
      // `fromAccountId` and `toAccountId` are two accounts.
      const taken = new Map<string, number>();
      for (const { field, column } of columns.filter((each) => !values.has(each.field))) {
        const place = index + (taken.get(column) ?? 0);
        taken.set(column, place - index + 1);
        const value = table.rows[place % table.rows.length]![column];
        if (value !== null) values.set(field, value);
      }
    }
    return values;
  });
  return sets.filter(({ size }) => size > 0);
}
