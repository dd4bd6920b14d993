// The `db` that the library is given is its user's, and may rename columns, parse texts or rewrite queries.
import { sql } from 'kysely';
import type { Kysely, RawBuilder } from 'kysely';

/** Runs a statement past the user's plugins. */
export async function execute<Tables>(db: Kysely<Tables>, statement: RawBuilder<unknown>): Promise<void> {
  await statement.execute(db.withoutPlugins());
}

/** For a statement whose one column is JSON as text, named `json`. Resolves to the value in each row. */
export async function queryJson<Value, Tables = unknown>(
  db: Kysely<Tables>,
  statement: RawBuilder<Value>,
): Promise<Value[]> {
  const { rows } = await statement.$castTo<{ json: string }>().execute(db.withoutPlugins());
  return rows.map(({ json }) => JSON.parse(json) as Value);
}

/**
 * The rows that a statement returns, as Postgres writes them in JSON: a time is a text, and a `bigint` a number.
 * Each travels as one text, so the user's type parsers see no column of it. The statement becomes a `with` query,
 * so one that has a `with` of its own that writes needs `queryJson`.
 */
export function query<Row, Tables = unknown>(db: Kysely<Tables>, statement: RawBuilder<Row>): Promise<Row[]> {
  return queryJson(
    db,
    sql<Row>`with answer as (${statement}) select to_json(answer.*)::text as json from answer`,
  );
}
