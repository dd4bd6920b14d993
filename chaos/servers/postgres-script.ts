import type pg from 'pg';
import { withClient } from './postgres.js';

/** A statement such as CREATE INDEX CONCURRENTLY, and the use of an enum's value in the transaction that added it. */
const NOT_IN_A_TRANSACTION = ['25001', '55P04'];
/** These are for `psql`. A suite has one database to connect to, and `pg_dump` guards against commands that we lack. */
const PSQL_COMMANDS = /^\\(c|connect|restrict|unrestrict) .*$/gm;

async function statementsIn(sql: string): Promise<string[]> {
  const { parse } = await import('libpg-query');
  const bytes = Buffer.from(sql);
  const { stmts = [] } = await parse(sql);
  return stmts.map(({ stmt_location: start = 0, stmt_len: length }) =>
    bytes.subarray(start, length ? start + length : undefined).toString(),
  );
}

/** Roles and databases belong to the whole server, where an earlier suite's migrations may have made them. */
const isMadeAlready = ({ code, routine }: pg.DatabaseError): boolean =>
  code === '42P04' || (code === '42710' && routine === 'CreateRole');

async function oneByOne(client: pg.Client, sql: string): Promise<void> {
  for (const statement of await statementsIn(sql))
    await client.query(statement).catch((error: pg.DatabaseError) => {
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
