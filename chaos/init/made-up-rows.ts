// Many projects have no seeds. The rows that an input names are then made up, from what their tables require.
import type pg from 'pg';
import { withClient } from '../servers/postgres.js';
import { isCalled, keyFor, type Table } from './seeded-rows.js';
import { isId, madeUpNumber, madeUpText } from './values.js';

interface Column {
  name: string;
  quoted: string;
  /** As `pg_type` has them, for a domain those of its base. */
  type: string;
  category: string;
  length: number | null;
  /** An insert fails without a value for it. */
  required: boolean;
  /** A sequence or an expression fills it, and does so alike in every run. */
  counted: boolean;
  /** The first value that its enum or its check allows. */
  choice: string | null;
  parent: { path: string; column: string } | null;
}

const COLUMNS = `
  select attname as name, quote_ident(attname) as quoted, base.typname as type, base.typcategory as category,
    case when base.typcategory = 'S' and atttypmod > 4 then atttypmod - 4 end as length,
    (attnotnull or own.typnotnull) and not atthasdef and attidentity = '' as required,
    attidentity <> '' or attgenerated <> '' or pg_get_serial_sequence($1, attname) is not null as counted,
    coalesce(
      (select enumlabel from pg_enum where enumtypid = base.oid order by enumsortorder limit 1),
      (select min(substring(pg_get_constraintdef(oid) from $$ = (?:ANY \\(+ARRAY\\[\\(?)?'([^']*)'$$)) from pg_constraint
       where contype = 'c' and (conrelid = attrelid and conkey = array[attnum] or contypid = own.oid))) as choice,
    (select json_build_object('path', confrelid::regclass::text, 'column', quote_ident(other.attname))
     from pg_constraint join pg_attribute as other
       on other.attrelid = confrelid and other.attnum = confkey[array_position(conkey, a.attnum)]
     where conrelid = a.attrelid and contype = 'f' limit 1) as parent
  from pg_attribute as a join pg_type as own on own.oid = atttypid
    join pg_type as base on base.oid = coalesce(nullif(own.typbasetype, 0), own.oid)
  where attrelid = $1::regclass and attnum > 0 and not attisdropped order by attnum`;

const BY_CATEGORY: Record<string, string> = {
  A: "'{}'",
  B: 'false',
  D: 'now()',
  I: "'192.0.2.1'",
  T: "'1 hour'",
};

/** `row` counts from 1, and keeps the values of unique columns apart. */
function valueOf({ name, type, category, length, choice }: Column, row: number, isKey: boolean): string {
  const text = (value: string): string => `'${value.replaceAll("'", "''")}'`;
  if (choice !== null) return text(choice);
  if (type === 'uuid') return text(`00000000-0000-4000-8000-${String(row).padStart(12, '0')}`);
  if (type.startsWith('json')) return "'{}'";
  if (category === 'N') return String(isKey ? row : madeUpNumber(name));
  return (
    BY_CATEGORY[category] ?? text(`${row > 1 ? row : ''}${madeUpText(name)}`.slice(0, length ?? undefined))
  );
}

/**
 * The empty tables in which the input's fields name a row, once for each such field. There are none unless the saga went
 * to one of them, or to a table that refers to one. A table that it inserts into is its own to fill.
 */
export function missingRows(fields: string[], tables: Table[], calls: string[]): Table[] {
  const called = tables.filter((table) => isCalled(table, calls));
  const inserts = calls.filter((call) => call.startsWith('insert '));
  const isNeeded = (table: Table): boolean =>
    called.includes(table) || called.some(({ references }) => Object.values(references).includes(table.name));
  const missing = fields.flatMap((field) => {
    const named = (isId(field) ? tables : called).filter((table) =>
      keyFor(field, table, called.includes(table)),
    );
    // `orderId` may also be the key of an order's invoice, which comes later.
    const isOwn = (table: Table): boolean => !(keyFor(field, table, true)! in table.references);
    const [table] = named.filter(isOwn).sort((a, b) => Number(isNeeded(b)) - Number(isNeeded(a)));
    return table?.rows.length === 0 && !isCalled(table, inserts) ? table : [];
  });
  return missing.some(isNeeded) ? missing : [];
}

/** The statements that add a row to each of `wanted`, after those for the rows that it has to refer to. */
async function insertsFor(client: pg.Client, wanted: Table[], tables: Table[]): Promise<string[]> {
  const counts = new Map<Table, number>();
  const statements: string[] = [];
  const filled = new Set(tables.filter(({ rows }) => rows.length > 0));

  async function add(table: Table): Promise<void> {
    const row = (counts.get(table) ?? 0) + 1;
    counts.set(table, row);
    const values: [column: string, value: string][] = [];
    for (const column of (await client.query<Column>(COLUMNS, [table.path])).rows) {
      const { name, quoted, required, counted, parent } = column;
      const other = tables.find(({ path }) => path === parent?.path);
      if (parent && other) {
        // Rows that one input names belong together.
        if ((required || wanted.includes(other)) && !counts.has(other) && !filled.has(other))
          await add(other);
        if (required || (wanted.includes(other) && filled.has(other)))
          values.push([quoted, `(select ${parent.column} from ${parent.path} limit 1)`]);
      } else if (required || (name === table.keys[0] && !counted))
        values.push([quoted, valueOf(column, row, table.keys.includes(name))]);
    }
    const [names, given] = [0, 1].map((index) => values.map((each) => each[index]).join(', '));
    statements.push(
      `insert into ${table.path}${names ? ` (${names})\n  values (${given})` : ' default values'};`,
    );
    filled.add(table);
  }

  for (const table of wanted)
    if ((counts.get(table) ?? 0) < wanted.filter((each) => each === table).length) await add(table);
  return statements;
}

/** The text of a seed file. It is not tried here, since the saga's trials have changed the database. */
export async function madeUpRows(url: string, wanted: Table[], tables: Table[]): Promise<string | undefined> {
  if (wanted.length === 0) return undefined;
  const statements = await withClient(url, (client) => insertsFor(client, wanted, tables));
  return `-- Made up by saga-chaos init: the rows that the input names, with only the columns that they require.\n${statements.join('\n')}\n`;
}
