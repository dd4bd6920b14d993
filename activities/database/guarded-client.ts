import type { PostgresPoolClient } from 'kysely';
import pg from 'pg';

/** COMMIT got no answer, so the transaction may or may not be there. Retry only under a unique key. */
export class CommitUnknownError extends Error {
  override name = 'CommitUnknownError';

  constructor(cause: unknown) {
    super('COMMIT got no answer; the transaction may or may not have been committed', { cause });
  }
}

export interface GuardOptions {
  /** Statements to send with each BEGIN, by which the server gives up when its client has. */
  onBegin: string[];
  /** Stops a statement that is outside any transaction. */
  cancel(): Promise<void>;
  /** The server has refused a write, as it does once a failover has made it a standby. */
  onReadOnly(): void;
}

const READ_ONLY = '25006';
const BEGIN = /^(begin|start transaction[a-z ]*)$/;
const OWN_DEADLINE = /^set local statement_timeout = (\d+) -- saga-chaos: for the client too$/;

/** The statement that replaces the deadline for the rest of a transaction. A plain `set` moves only the server's. */
export const setDeadline = (ms: number): string =>
  `set local statement_timeout = ${ms} -- saga-chaos: for the client too`;

/** An ordinary SQL error leaves the session usable. A broken connection, a shutdown or an idle time-out does not. */
function isAnswer(error: unknown): boolean {
  return error instanceof pg.DatabaseError && !/^(08|57P|25P03)/.test(error.code ?? '');
}

/** A checked-out client that tells the truth about COMMIT, and never goes back to the pool broken. */
export function guardClient(client: pg.PoolClient, options?: GuardOptions): PostgresPoolClient {
  let broken = false;
  let transaction: { deadlineMs?: number } | undefined;

  async function send(sql: string, values: unknown[]): Promise<Partial<pg.QueryResult>> {
    if (BEGIN.test(sql)) {
      transaction = {};
      await client.query([sql, ...(options?.onBegin ?? [])].join('; '));
      return { rows: [] };
    }
    const statement = { text: sql, values, query_timeout: transaction?.deadlineMs };
    const own = OWN_DEADLINE.exec(sql);
    if (own && transaction) transaction.deadlineMs = Number(own[1]);
    try {
      return await client.query(statement);
    } catch (error) {
      // It would otherwise go on waiting for a lock, and each retry would take another session.
      if (!transaction && (error as Error).message === 'Query read timeout') await options?.cancel();
      throw error;
    } finally {
      if (sql === 'commit' || sql === 'rollback') transaction = undefined;
    }
  }

  async function query(sql: string, parameters: unknown[]): Promise<Partial<pg.QueryResult>> {
    // Closing the connection rolls back, and a failing ROLLBACK would hide the error that led to it.
    if (broken && sql === 'rollback') return { rows: [] };
    if (broken) throw new Error('The database connection was lost earlier in this transaction');

    const result = await send(sql, parameters).catch((error: unknown) => {
      if (error instanceof pg.DatabaseError && error.code === READ_ONLY) options?.onReadOnly();
      // A BEGIN whose settings failed leaves a transaction that nobody rolls back.
      if (isAnswer(error) && !BEGIN.test(sql)) throw error;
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
