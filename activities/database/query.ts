// The `db` that the library is given is its user's, and may rename columns, parse texts or rewrite queries.
import { sql } from 'kysely';
import type { Kysely, RawBuilder } from 'kysely';

/** Runs a statement past the user's plugins. */
export async function execute<Tables>(db: Kysely<Tables>, statement: RawBuilder<unknown>): Promise<void> {
  await statement.execute(db.withoutPlugins());
}

/**
 * The rows that a statement returns, as Postgres writes them in JSON: a time is a text, and a `bigint` a number.
 * Each travels as one text, so the user's type parsers see no column of it. The statement becomes a `with` query,
 * so it cannot have a `with` of its own that writes.
 */
export async function query<Row, Tables = unknown>(
  db: Kysely<Tables>,
  statement: RawBuilder<Row>,
): Promise<Row[]> {
  const { rows } = await sql<{ json: string }>`
    with answer as (${statement}) select to_json(answer.*)::text as json from answer`.execute(
    db.withoutPlugins(),
  );
  return rows.map(({ json }) => JSON.parse(json) as Row);
}
