import pg from 'pg';
import { deferred } from '../../core/wait.js';
import { coalesced, type ChangeFeed, type CommitListener, type FeedOptions } from '../change-feed.js';
import type { RowChange } from '../change-feed.js';
import { CHANNEL, INSTALL_TRIGGERS } from './change-triggers.js';
import { RowReader, type Message } from './row-reader.js';

/** Numbers stay text, as a `bigint` or a `numeric` need not fit a double. */
function parseExactly(json: string): unknown {
  return JSON.parse(
    json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
      token.startsWith('"') ? token : `"${token}"`,
    ),
  );
}

/** Puts notifications together. Those of one transaction come in a row. */
class Transactions {
  private current?: { id: string; hear: ReturnType<CommitListener>; rows: RowChange[]; parts: Buffer[] };
  private readonly reader = new RowReader();

  constructor(private readonly listener: CommitListener) {}

  add(session: number, payload: string): void {
    const [id, , last, base64] = payload.split(' ') as [string, string, string, string];
    if (this.current?.id !== id) this.end();
    const { hear, rows, parts } = (this.current ??= {
      id,
      hear: this.listener(session),
      rows: [],
      parts: [],
    });
    if (!hear) return;
    parts.push(Buffer.from(base64, 'base64'));
    if (last === 't')
      for (const row of this.reader.read(parseExactly(Buffer.concat(parts.splice(0)).toString()) as Message))
        rows.push(row);
  }

  end(): void {
    this.current?.hear?.({ rows: this.current.rows });
    this.current = undefined;
  }
}

/** Event triggers take a superuser, and a pooler in front of the server would hide its sessions. */
async function isAllowed(client: pg.Client): Promise<boolean> {
  const { rowCount } = await client.query(
    `select where current_setting('is_superuser')::boolean and pg_backend_pid() = $1`,
    [(client as { processID?: number }).processID],
  );
  return rowCount === 1;
}

/** Gives nothing if the server does not allow it. */
export async function openPostgresFeed(
  connectionString: string,
  { listener, fail }: FeedOptions,
): Promise<ChangeFeed | undefined> {
  const client = new pg.Client({ connectionString, connectionTimeoutMillis: 60_000 });
  client.on('error', (cause) => fail(new Error("The feed of Postgres's changes broke off", { cause })));
  await client.connect();
  if (!(await isAllowed(client))) return void (await client.end());
  await client.query(`${INSTALL_TRIGGERS}; listen ${CHANNEL}`);

  const transactions = new Transactions(listener);
  let caughtUp = deferred();
  client.on('notification', ({ processId, payload }) => {
    if (payload) return transactions.add(processId, payload);
    transactions.end();
    caughtUp.resolve();
  });

  let turn: Promise<unknown> = Promise.resolve();
  function query(text: string, values?: unknown[]): Promise<pg.QueryResult> {
    const result = turn.then(() => client.query(text, values));
    turn = result;
    return result;
  }
  async function hasSession(pids: number[], condition: string): Promise<boolean> {
    const text = `select from pg_stat_activity where pid = any($1) and datname = current_database() and ${condition}`;
    return (await query(text, [pids])).rowCount !== 0;
  }

  return {
    store: 'postgres',
    // Its own notification comes after those of all earlier commits.
    catchUp: coalesced(() => Promise.all([(caughtUp = deferred()).promise, query(`notify ${CHANNEL}`)])),
    // A pooler of the project's own makes its ids up.
    carries: ({ session }) =>
      session !== undefined && session.database === client.database && hasSession([session.pid], 'true'),
    sessionOf: ({ session }) => session?.pid,
    isRunning: (pids) => hasSession(pids, `state = 'active' and wait_event is distinct from 'ClientRead'`),
    close: () => client.end(),
  };
}
