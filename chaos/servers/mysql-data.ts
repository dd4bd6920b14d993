// Puts a MySQL server's data back in place, as its clients keep their connections from one trial to the next.
import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { lostTable, STRAGGLER_MS, type PutBack } from '../core/put-back.js';
import { poll } from '../core/wait.js';
import { connectToMysql } from './mysql.js';

interface Made {
  /** As `drop` takes them. */
  type: string;
  identity: string;
  /** Only for a table: those that can be written, and its next `auto_increment` id. */
  columns: string | null;
  nextId: string | null;
}

const quoted = (...columns: string[]): string =>
  `concat_ws('.', ${columns.map((column) => `concat('\`', replace(${column}, '\`', '\`\`'), '\`')`).join()})`;
const isOwn = (column: string): string =>
  `${column} not in ('mysql', 'sys', 'information_schema', 'performance_schema')`;

/** What the project has made. A database comes last, as nothing can be dropped from one that has gone. */
const MADE = `
select if(table_type = 'VIEW', 'view', 'table') as type, ${quoted('table_schema', 'table_name')} as identity, (
    select group_concat(${quoted('column_name')}) from information_schema.columns c
    where t.table_type <> 'VIEW' and c.table_schema = t.table_schema and c.table_name = t.table_name and generation_expression = ''
  ) as columns, cast(auto_increment as char) as nextId
from information_schema.tables t where ${isOwn('table_schema')}
union all select 'database', ${quoted('schema_name')}, null, null from information_schema.schemata where ${isOwn('schema_name')}`;

const TRIGGERS = `select ${quoted('trigger_schema')} as home, ${quoted('trigger_schema', 'trigger_name')} as name
  from information_schema.triggers where ${quoted('event_object_schema', 'event_object_table')} in (?) order by action_order`;

/** Even one that has only read would go on seeing an earlier trial's rows, and keep its tables from being altered. */
const IN_TRANSACTION =
  'select trx_mysql_thread_id as id from information_schema.innodb_trx where trx_mysql_thread_id > 0';

/** InnoDB gives its last answer to that again, until nobody has asked for a tenth of a second. */
const CACHED_MS = 110;

const nameOf = ({ type, identity }: Made): string => `${type} ${identity}`;

/** The rows are kept in temporary tables, which no other session sees. */
export async function saveMysql(host: Pick<Host, 'onClose'>, url: string): Promise<PutBack> {
  const client = await connectToMysql(url);
  host.onClose(() => client.destroy());
  const ask = async <T>(text: string, ...values: unknown[]): Promise<T[]> =>
    (await client.query(text, values))[0] as T[];
  async function checksumsOf(tables: Made[]): Promise<unknown[]> {
    const names = tables.map(({ identity }) => identity).join();
    return names
      ? (await ask<{ Checksum: unknown }>(`checksum table ${names}`)).map(({ Checksum }) => Checksum)
      : [];
  }
  const savedAs = (table: Made): string => `mysql.saved_${tables.indexOf(table)}`;

  const MODE = `set sql_mode = 'NO_AUTO_VALUE_ON_ZERO'`;
  await ask(`${MODE}, sql_log_bin = 0, foreign_key_checks = 0, information_schema_stats_expiry = 0,
    group_concat_max_len = 1000000, lock_wait_timeout = 30, transaction_isolation = 'READ-COMMITTED'`);
  const made = await ask<Made>(MADE);
  const known = new Set(made.map(nameOf));
  const tables = made.filter(({ columns }) => columns);
  for (const table of tables)
    await ask(`create temporary table ${savedAs(table)} select ${table.columns} from ${table.identity}`);
  const checksums = await checksumsOf(tables);

  /** MySQL cannot turn a trigger off, so those of the tables are dropped meanwhile. */
  async function refill(changed: Made[]): Promise<void> {
    const triggers = [];
    for (const { home, name } of await ask<Record<string, string>>(
      TRIGGERS,
      changed.map(({ identity }) => identity),
    )) {
      const [shown] = await ask<Record<string, string>>(`show create trigger ${name}`);
      triggers.push(
        `use ${home}; set sql_mode = ${client.escape(shown!.sql_mode)}; ${shown!['SQL Original Statement']}`,
      );
      await ask(`drop trigger ${name}`);
    }
    const refills = changed.map(
      (table) =>
        `delete from ${table.identity}; insert into ${table.identity} (${table.columns}) select ${table.columns} from ${savedAs(table)}`,
    );
    await ask(['begin', ...refills, 'commit'].join(';'));
    for (const statement of [...triggers, MODE]) await ask(statement);
  }

  let cached: Promise<unknown> | undefined;
  async function inTransaction(): Promise<{ id: number }[]> {
    await cached;
    return ask<{ id: number }>(IN_TRANSACTION).finally(() => (cached = sleep(CACHED_MS)));
  }

  return async (stopWorkers) => {
    let open: { id: number }[] = [];
    if (!(await poll(STRAGGLER_MS, async () => (open = await inTransaction()).length === 0))) {
      await stopWorkers();
      // A worker's session has ended with it.
      for (const { id } of open) await ask(`kill ${id}`).catch(() => {});
    }
    const now = new Map((await ask<Made>(MADE)).map((each) => [nameOf(each), each]));
    const lost = tables.find((table) => !now.has(nameOf(table)));
    if (lost) throw new UsageError(lostTable(lost.identity));
    for (const added of [...now.keys()].filter((name) => !known.has(name))) {
      await stopWorkers();
      await ask(`drop ${added}`);
    }

    const current = await checksumsOf(tables);
    const changed = tables.filter((_, index) => current[index] !== checksums[index]);
    if (changed.length > 0) await refill(changed);
    for (const table of tables)
      if ((now.get(nameOf(table))!.nextId ?? '1') !== (table.nextId ?? '1'))
        await ask(`alter table ${table.identity} auto_increment = ${table.nextId ?? 1}`);
  };
}
