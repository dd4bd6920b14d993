import { Migrator, sql } from 'kysely';
import type { Kysely, Migration } from 'kysely';

/** Applies the migrations that a schema lacks, in name order. Safe to call from several processes. */
export async function migrateSchema<Tables>(
  db: Kysely<Tables>,
  schema: string,
  statements: Record<string, string>,
): Promise<void> {
  const migrations = Object.entries(statements).map(([name, text]): [string, Migration] => [
    name,
    { up: async (transaction) => void (await sql.raw(text).execute(transaction)) },
  ]);
  const { error } = await new Migrator({
    db,
    migrationTableSchema: schema,
    provider: { getMigrations: () => Promise.resolve(Object.fromEntries(migrations)) },
  }).migrateToLatest();
  if (error) throw new Error(`Could not migrate the schema ${schema}`, { cause: error });
}
