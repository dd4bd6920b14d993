import { execute } from './postgres.js';

/** A statement such as CREATE INDEX CONCURRENTLY, and the use of an enum's value in the transaction that added it. */
const NOT_IN_A_TRANSACTION = ['25001', '55P04'];
/** `pg_dump` writes these for `psql`, to guard it against other commands of its own. */
const RESTRICT = /^\\(un)?restrict \w+\r?$/gm;

async function statementsIn(sql: string): Promise<string[]> {
  const { parse } = await import('libpg-query');
  const bytes = Buffer.from(sql);
  const { stmts = [] } = await parse(sql);
  return stmts.map(({ stmt_location: start = 0, stmt_len: length }) =>
    bytes.subarray(start, length ? start + length : undefined).toString(),
  );
}

/** Runs a file of SQL in one transaction or, as the tools for migrations do, in none if Postgres will not have that. */
export async function runScript(databaseUrl: string, script: string): Promise<void> {
  const sql = script.replace(RESTRICT, '');
  const oneByOne = async (): Promise<void> => execute(databaseUrl, ...(await statementsIn(sql)));
  // What such a file has committed must not be run again.
  if (/\bcommit\s*;/i.test(sql)) return oneByOne();
  await execute(databaseUrl, sql).catch((error: { code?: string }) => {
    if (!NOT_IN_A_TRANSACTION.includes(String(error.code))) throw error;
    return oneByOne();
  });
}
