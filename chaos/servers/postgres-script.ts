import type pg from 'pg';
import { UsageError } from '../core/errors.js';
import { withClient } from './postgres.js';

/** A statement such as CREATE INDEX CONCURRENTLY, and the use of an enum's value in the transaction that added it. */
const NOT_IN_A_TRANSACTION = ['25001', '55P04'];
/** These are for `psql`. A suite has one database to connect to, and `pg_dump` guards against commands that we lack. */
const PSQL_COMMANDS = /^\\(c|connect|restrict|unrestrict) .*$/gm;

/** These change a role, a database or a setting that was there before the run. */
const SERVER_WIDE =
  /^(Dropdb|AlterDatabase\w*|DropRole|AlterRole\w*|AlterSystem|DropOwned|ReassignOwned)Stmt$/;

interface Statement {
  text: string;
  isServerWide: boolean;
}

async function statementsIn(sql: string): Promise<Statement[]> {
  const { parse } = await import('libpg-query');
  const bytes = Buffer.from(sql);
  const { stmts = [] } = sql.trim() ? await parse(sql) : {};
  return stmts.map(({ stmt = {}, stmt_location: start = 0, stmt_len: length }) => ({
    text: bytes.subarray(start, length ? start + length : undefined).toString(),
    isServerWide: Object.entries(stmt as Record<string, { renameType?: string; objectType?: string }>).some(
      ([kind, { renameType, objectType }]) =>
        SERVER_WIDE.test(kind) || /^OBJECT_(DATABASE|ROLE)$/.test(renameType ?? objectType ?? ''),
    ),
  }));
}

/** A file that is meant for a new container often begins by dropping the developer's own database. */
export async function refuseServerWide(script: string): Promise<void> {
  const found = (await statementsIn(script.replace(PSQL_COMMANDS, ''))).find((each) => each.isServerWide);
  if (found)
    throw new UsageError(
      `it would change more of the server that --postgres names than the suite's database. Leave that flag out, or this statement:\n${found.text.trim().split('\n').at(-1)}`,
    );
}

/** Roles and databases belong to the whole server, where an earlier suite's migrations may have made them. */
const isMadeAlready = ({ code, routine }: pg.DatabaseError): boolean =>
  code === '42P04' || (code === '42710' && routine === 'CreateRole');

async function oneByOne(client: pg.Client, sql: string): Promise<void> {
  for (const { text } of await statementsIn(sql))
    await client.query(text).catch((error: pg.DatabaseError) => {
      if (!isMadeAlready(error)) throw error;
    });
}

/** Runs a file of SQL in one transaction or, as the tools for migrations do, in none if Postgres will not have that. */
export function runScript(databaseUrl: string, script: string): Promise<void> {
  const sql = script.replace(PSQL_COMMANDS, '');
  return withClient(databaseUrl, async (client) => {
    // What such a file has committed must not be run again.
    if (/\bcommit\s*;/i.test(sql)) return oneByOne(client, sql);
    await client.query(sql).catch((error: pg.DatabaseError) => {
      if (!NOT_IN_A_TRANSACTION.includes(error.code!) && !isMadeAlready(error)) throw error;
      return oneByOne(client, sql);
    });
  });
}
