import { Kysely, PostgresDialect } from 'kysely';
import type { PostgresPoolClient } from 'kysely';
import pg from 'pg';
import { checkConnectionString } from '../check-options.js';
import { cancelStatement } from './cancel-statement.js';
import { guardClient } from './guarded-client.js';

export interface DatabaseOptions extends pg.PoolConfig {
  /** The longest wait for a connection, and for the answer to one statement. @default 5000 */
  deadlineMs?: number;
}

interface Limits {
  poolSize: number;
  deadlineMs: number;
}

const DEFAULTS: Limits = { poolSize: 10, deadlineMs: 5000 };
/** By adapter, which a database shares with those derived from it, as by `withPlugin` or `withSchema`. */
const created = new WeakMap<object, Limits>();

/** What a database was created with, or the defaults if it was made elsewhere. */
export const limitsOf = <Tables>(db: Kysely<Tables>): Limits =>
  created.get(db.getExecutor().adapter) ?? DEFAULTS;

/**
 * The server's own limits free the locks of a session whose client it can no longer hear. They are set for each
 * transaction, since a pooler refuses them at start-up, and would pass a session's settings on to its other clients.
 */
function transactionLimits(deadlineMs: number, config: pg.PoolConfig): string[] {
  const inUrl = URL.parse(config.connectionString ?? '')?.searchParams;
  return Object.entries({
    statement_timeout: deadlineMs,
    idle_in_transaction_session_timeout: 2 * deadlineMs,
  })
    .filter(([name]) => !(name in config || inUrl?.has(name)))
    .map(([name, ms]) => `set local ${name} = ${Math.trunc(ms)}`);
}

/** Kysely on a pool that never waits for ever, and survives dead sockets and failovers. */
export function createDatabase<Tables = unknown>({
  deadlineMs = DEFAULTS.deadlineMs,
  ...config
}: DatabaseOptions): Kysely<Tables> {
  checkConnectionString('connectionString', config.connectionString);
  const pool = new pg.Pool({
    connectionTimeoutMillis: deadlineMs,
    query_timeout: deadlineMs,
    keepAlive: true,
    // A pool that only reads gets no error from a server that a failover has left behind.
    maxLifetimeSeconds: 300,
    ...config,
  });
  // pg emits a socket's death as an event that, unheard, ends the process; the pool listens only while a
  // client is idle. The statement that was under way fails with the same error.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));

  const onBegin = transactionLimits(deadlineMs, config);
  const open = new Set<pg.PoolClient>();
  const retired = new WeakSet<pg.PoolClient>();
  pool.on('connect', (client) => open.add(client)).on('remove', (client) => open.delete(client));

  async function connect(): Promise<PostgresPoolClient> {
    let client = await pool.connect();
    for (; retired.has(client); client = await pool.connect()) client.release(true);
    return guardClient(client, {
      onBegin,
      cancel: () => cancelStatement(client, config),
      // The other connections lead to the same server, and only a new one looks its address up again.
      onReadOnly() {
        if (!retired.has(client)) for (const each of open) retired.add(each);
      },
    });
  }
  const db = new Kysely<Tables>({
    dialect: new PostgresDialect({ pool: { connect, end: () => pool.end() } }),
  });
  const poolSize = Math.min(pool.options.max, Number.MAX_SAFE_INTEGER);
  created.set(db.getExecutor().adapter, { poolSize, deadlineMs });
  return db;
}
