// MySQL's binary log has each committed row, in the order of the commits, and names the session of each transaction.
import { once } from 'node:events';
import type { AnyBinlogEvent, BinlogEventByName, RowData, TableMapEvent } from '@vlasky/zongji';
import { TRIAL_IDS } from '../../core/plan.js';
import { deferred } from '../../core/wait.js';
import { addressOf, isLoopback } from '../../network/address.js';
import { coalesced, type ChangeFeed, type CommitListener, type FeedOptions } from '../change-feed.js';
import type { Route, Row, RowChange } from '../change-feed.js';

function is<Name extends ReturnType<AnyBinlogEvent['getEventName']>>(
  event: AnyBinlogEvent,
  name: Name,
): event is BinlogEventByName<Name> {
  return event.getEventName() === name;
}

/** Bytes may be text, with a trial's identity in it. */
const plain = (row: RowData): Row =>
  Object.fromEntries(
    Object.entries(row).map(([name, value]) => [
      name,
      Buffer.isBuffer(value) ? value.toString('latin1') : value,
    ]),
  );

/** Puts the log's events together. Those of one transaction come in a row. */
class Transactions {
  private readonly tables = new Map<number, TableMapEvent>();
  private current?: { hear: ReturnType<CommitListener>; rows: RowChange[] };

  constructor(
    private readonly listener: CommitListener,
    private readonly database: string,
  ) {}

  add(event: AnyBinlogEvent): void {
    if (is(event, 'query')) this.addQuery(event.query, event.slaveProxyId);
    else if (is(event, 'xid') || is(event, 'xaprepare')) this.end();
    else if (is(event, 'tablemap')) this.tables.set(event.tableId, event);
    else if (!this.current?.hear) return;
    else if (is(event, 'writerows')) for (const row of event.rows) this.addRow(event.tableId, undefined, row);
    else if (is(event, 'deleterows')) for (const row of event.rows) this.addRow(event.tableId, row);
    else if (is(event, 'updaterows'))
      for (const row of event.rows) this.addRow(event.tableId, row.before, row.after);
  }

  private addQuery(query: string, session: number): void {
    if (/^(BEGIN$|XA START)/.test(query)) this.current = { hear: this.listener(session), rows: [] };
    else if (/^(COMMIT|ROLLBACK)$/.test(query)) this.end();
    // A statement such as TRUNCATE is logged as its text. `create table if not exists` comes in whichever trial is first.
    else if (!this.current && (!/^\s*(create|xa)\b/i.test(query) || query.match(TRIAL_IDS)))
      this.listener(session)?.({
        rows: [{ table: 'schema', key: query, before: {}, after: { changed: true } }],
      });
  }

  private addRow(tableId: number, old?: RowData, next?: RowData): void {
    const { schemaName, tableName, primaryKey, columnNames } = this.tables.get(tableId)!;
    const [before, after] = [old && plain(old), next && plain(next)];
    const keyOf = (row: Row): string | undefined =>
      primaryKey && JSON.stringify(primaryKey.map((column) => row[columnNames![column]!]));
    this.current!.rows.push({
      table: (schemaName === this.database ? tableName : `${schemaName}.${tableName}`).replace(
        TRIAL_IDS,
        ':id',
      ),
      key: keyOf((before ?? after)!),
      newKey: before && after && keyOf(after),
      ...{ before, after },
    });
  }

  private end(): void {
    this.current?.hear?.({ rows: this.current.rows });
    this.current = undefined;
  }
}

export async function openMysqlFeed(uri: string, { listener, fail }: FeedOptions): Promise<ChangeFeed> {
  const [{ default: ZongJi }, { createConnection }] = await Promise.all([
    import('@vlasky/zongji'),
    import('mysql2/promise'),
  ]);
  const url = new URL(uri);
  const server = addressOf(url);
  const broken = (cause: unknown): void =>
    fail(new Error("The feed of MySQL's changes broke off", { cause }));
  const client = (await createConnection({ uri, rowsAsArray: true })).on('error', broken);
  const ask = async <T>(text: string, ...values: unknown[]): Promise<T[]> =>
    (await client.query(text, values))[0] as T[];
  const endOfLog = async (): Promise<[file: string, position: number]> =>
    (await ask<[string, number]>('show binary logs')).at(-1)!;

  let [filename, position] = await endOfLog();
  let moved = deferred();
  const transactions = new Transactions(listener, url.pathname.slice(1));
  const log = new ZongJi({
    ...server,
    user: url.username,
    password: url.password,
    dateStrings: true,
    jsonStrings: true,
  });
  log.on('error', broken).on('binlog', (event) => {
    transactions.add(event);
    if (is(event, 'rotate')) ({ binlogName: filename, position } = event);
    else position = Math.max(position, event.nextPosition);
    moved.resolve();
  });
  log.start({ filename, position });
  await once(log, 'ready');

  const sessions = new WeakMap<Route, number>();
  return {
    store: 'mysql',
    catchUp: coalesced(async () => {
      const [file, end] = await endOfLog();
      while (filename < file || (filename === file && position < end)) await (moved = deferred()).promise;
    }),
    async carries(_, route) {
      if (route.target.port !== server.port || !isLoopback(route.target.host)) return false;
      const from = `%:${route.servicePort}`;
      const [session] = await ask<[number]>(
        'select id from information_schema.processlist where host like ?',
        from,
      );
      return session !== undefined && Boolean(sessions.set(route, session[0]));
    },
    sessionOf: (_, route) => sessions.get(route),
    isRunning: async (ids) =>
      (await ask(`select id from information_schema.processlist where id in (?) and command <> 'Sleep'`, ids))
        .length > 0,
    close: () => (log.stop(), client.destroy()),
  };
}
