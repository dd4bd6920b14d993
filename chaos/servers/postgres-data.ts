// Puts a database's data back in place, as its clients keep their connections from one trial to the next.
import pg from 'pg';
import { UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { lostTable, PUTTING_BACK, STRAGGLER_MS, type PutBack } from '../core/put-back.js';
import { poll } from '../core/wait.js';

interface Made {
  /** As `drop` takes them. */
  type: string;
  identity: string;
  /** Only for a table that holds rows itself: those that can be written. */
  columns: string | null;
}

/** What the project has made, oldest first. An index that backs a constraint goes with its table. */
const MADE = `
select type, identity, (
    select string_agg(quote_ident(attname), ',') from pg_attribute
    where relkind = 'r' and attrelid = oid and attnum > 0 and not attisdropped and attgenerated = '') as columns
from (
  select tableoid, oid, relkind from pg_class
    where relkind in ('r', 'p', 'S', 'v', 'm') or relkind = 'i' and not relispartition and oid not in (select conindid from pg_constraint)
  union all select tableoid, oid, null from pg_namespace where nspname !~ '^pg_'
  union all select tableoid, oid, null from pg_extension
  union all select tableoid, oid, null from pg_proc
  union all select tableoid, oid, null from pg_type where typtype in ('e', 'd')
) as made (catalog, oid, relkind), pg_identify_object(catalog, oid, 0)
where oid >= 16384 and coalesce(schema, '') !~ '^pg_' order by oid`;

const WRITERS = `from pg_stat_activity
  where datname = current_database() and backend_type = 'client backend' and backend_xid is not null`;

const nameOf = ({ type, identity }: Made): string => `${type} ${identity}`;

/** Takes a superuser. The rows are kept in a temporary table, which no other session sees. */
export async function savePostgres(host: Pick<Host, 'onClose'>, connectionString: string): Promise<PutBack> {
  const client = new pg.Client({ connectionString }).on('error', () => {});
  await client.connect();
  host.onClose(() => client.end());
  const listMade = async (): Promise<Made[]> => (await client.query<Made>(MADE)).rows;
  /** Runs queries that each give one text. */
  async function textsOf(queries: string[]): Promise<string[]> {
    const results =
      queries.length > 0 ? [await client.query<{ text: string }>(queries.join(';'))].flat() : [];
    return results.map(({ rows }) => rows[0]!.text);
  }
  /** A row's `xmin` is the transaction that wrote it, so any change to a table shows in these. */
  const marksOf = (tables: Made[]): Promise<string[]> =>
    textsOf(
      tables.map(
        ({ identity }) =>
          `select concat(count(*), ' ', sum(xmin::text::bigint)) as text from only ${identity}`,
      ),
    );

  // A replica fires no trigger of the project's, and checks no foreign key.
  await client.query(`set session_replication_role = replica; set ${PUTTING_BACK} = on; set lock_timeout = '30s';
    set statement_timeout = 0; begin isolation level repeatable read`);
  const made = await listMade();
  const known = new Set(made.map(nameOf));
  const tables = made.filter(({ columns }) => columns);
  await client.query(
    [
      'create temporary table saved_rows (owner int, line text)',
      ...tables.map(
        ({ identity }, owner) =>
          `insert into saved_rows select ${owner}, (t.*)::text from only ${identity} as t`,
      ),
    ].join(';'),
  );
  const marks = await marksOf(tables);
  const setSequences = await textsOf(
    made
      .filter(({ type }) => type === 'sequence')
      .map(
        ({ identity }) =>
          `select format('select setval(%L, %s, %L)', ${client.escapeLiteral(identity)}, last_value, is_called) as text from ${identity}`,
      ),
  );
  await client.query('commit');

  function refill(table: Made): string {
    const { identity, columns } = table;
    return `delete from only ${identity};
      insert into ${identity} (${columns}) overriding system value select ${columns}
      from (select saved.* from saved_rows, unnest(array[saved_rows.line::${identity}]) as saved where saved_rows.owner = ${tables.indexOf(table)}) as t`;
  }

  return async (stopWorkers) => {
    if (!(await poll(STRAGGLER_MS, async () => (await client.query(`select ${WRITERS}`)).rowCount === 0))) {
      await stopWorkers();
      await client.query(`select pg_terminate_backend(pid) ${WRITERS}`);
    }
    const now = await listMade();
    const present = new Set(now.map(nameOf));
    const lost = tables.find((table) => !present.has(nameOf(table)));
    if (lost) throw new UsageError(lostTable(lost.identity));
    const added = now.filter((each) => !known.has(nameOf(each)));
    if (added.length > 0) await stopWorkers();

    const current = await marksOf(tables);
    const changed = tables.filter((_, index) => current[index] !== marks[index]);
    const drops = added.map(({ type, identity }) => `drop ${type} if exists ${identity} cascade`);
    await client.query([...drops, ...changed.map(refill), ...setSequences].join(';'));
    for (const [index, mark] of (await marksOf(changed)).entries())
      marks[tables.indexOf(changed[index]!)] = mark;
  };
}
