import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import { setDeadline } from './guarded-client.js';

/** The table and the lock are those of Kysely's migrator. */
const TABLE = 'kysely_migration';
const LOCK = sql.raw('3853314791062309107');
const DEADLINE_MS = 600_000;

async function applyMissing<Tables>(
  transaction: Kysely<Tables>,
  schema: string,
  statements: Record<string, string>,
): Promise<void> {
  // Building an index, or waiting for the process that does, can outlast an ordinary statement's deadline.
  await sql.raw(setDeadline(DEADLINE_MS)).execute(transaction);
  await sql`select pg_advisory_xact_lock(${LOCK})`.execute(transaction);
  // Everyone else queues behind a statement that waits to alter a table.
  await sql`set local lock_timeout = '5s'`.execute(transaction);

  // Asked first, since even `if not exists` needs the right to create.
  const record = sql.id(schema, TABLE);
  const { rows: found } = await sql<{ tablename: string | null }>`
    select tablename from pg_namespace left join pg_tables on (schemaname, tablename) = (nspname, ${TABLE})
    where nspname = ${schema}`.execute(transaction);
  if (!found[0]) await sql`create schema ${sql.id(schema)}`.execute(transaction);
  if (!found[0]?.tablename)
    await sql`create table ${record} (name varchar(255) primary key, timestamp varchar(255) not null)`.execute(
      transaction,
    );

  for (const name of Object.keys(statements).sort()) {
    const { rows: applied } = await sql`select from ${record} where name = ${name}`.execute(transaction);
    if (applied.length > 0) continue;
    await sql.raw(statements[name]!).execute(transaction);
    await sql`insert into ${record} values (${name}, ${new Date().toISOString()})`.execute(transaction);
  }
}

/**
 * Applies the migrations that a schema lacks, in name order. Safe to call from several
 * processes. It is not Kysely's migrator, whose lock belongs to a session, and so is left behind in a pooler.
 */
export async function migrateSchema<Tables>(
  db: Kysely<Tables>,
  schema: string,
  statements: Record<string, string>,
): Promise<void> {
  await db
    .withoutPlugins()
    .transaction()
    .setIsolationLevel('read committed')
    .execute((transaction) => applyMissing(transaction, schema, statements))
    .catch((cause: unknown) => {
      throw new Error(`Could not migrate the schema ${schema}`, { cause });
    });
}
