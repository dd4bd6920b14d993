import type { PostgresPoolClient } from 'kysely';
import pg from 'pg';

/** COMMIT got no answer, so the transaction may or may not be there. Retry only under a unique key. */
export class CommitUnknownError extends Error {
  override name = 'CommitUnknownError';

  constructor(cause: unknown) {
    super('COMMIT got no answer; the transaction may or may not have been committed', { cause });
  }
}

/** An ordinary SQL error leaves the session usable. A broken connection, a shutdown or an idle time-out does not. */
function isAnswer(error: unknown): boolean {
  return error instanceof pg.DatabaseError && !/^(08|57P|25P03)/.test(error.code ?? '');
}

/** A checked-out client that tells the truth about COMMIT, and never goes back to the pool broken. */
export function guardClient(client: pg.PoolClient): PostgresPoolClient {
  let broken = false;

  async function query(sql: string, parameters: unknown[]): Promise<Partial<pg.QueryResult>> {
    // Closing the connection rolls back, and a failing ROLLBACK would hide the error that led to it.
    if (broken && sql === 'rollback') return { rows: [] };
    if (broken) throw new Error('The database connection was lost earlier in this transaction');

    const result = await client.query(sql, parameters).catch((error: unknown) => {
      if (isAnswer(error)) throw error;
      broken = true;
      throw sql === 'commit' ? new CommitUnknownError(error) : error;
    });
    if (sql === 'commit' && result.command === 'ROLLBACK') {
      throw new Error('COMMIT rolled back, because a statement in the transaction had failed');
    }
    return result;
  }

  return { query: query as PostgresPoolClient['query'], release: () => client.release(broken) };
}
