import { Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import { guardClient } from './guarded-client.js';

export interface DatabaseOptions extends pg.PoolConfig {
  /** The longest wait for a connection, and for the answer to one statement. @default 5000 */
  deadlineMs?: number;
}

/** Kysely on a pool that never waits for ever and survives dead sockets. */
export function createDatabase<Tables = unknown>({
  deadlineMs = 5000,
  ...config
}: DatabaseOptions): Kysely<Tables> {
  const pool = new pg.Pool({
    connectionTimeoutMillis: deadlineMs,
    query_timeout: deadlineMs,
    // The server's own limits free the locks of a session whose client it can no longer hear.
    statement_timeout: deadlineMs,
    idle_in_transaction_session_timeout: 2 * deadlineMs,
    keepAlive: true,
    ...config,
  });
  // pg emits a socket's death as an event that, unheard, ends the process; the pool listens only while a
  // client is idle. The statement that was under way fails with the same error.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));

  const guarded = { connect: async () => guardClient(await pool.connect()), end: () => pool.end() };
  return new Kysely<Tables>({ dialect: new PostgresDialect({ pool: guarded }) });
}
