import { sql } from 'kysely';
import pg from 'pg';
import { addToOutbox, backlog, createDatabase, migrate, redrive, refusal } from 'saga-chaos/activity';
import { describe, expect, onTestFinished, test } from 'vitest';
import { deferred } from '../../dist/chaos/core/wait.js';
import { eventBeds } from '../support/event-bed.ts';
import { startPgbouncer } from '../support/pgbouncer.ts';
import { serverHost } from '../support/servers.ts';

const host = serverHost();
const bed = eventBeds(host, { ownServer: true });
let starting;
const pooled = async (url) =>
  Object.assign(new URL(url), { port: await (starting ??= startPgbouncer(host, url)) }).href;
const select = async (db, text) => (await sql.raw(text).execute(db)).rows;

function open(connectionString, options) {
  const db = createDatabase({
    connectionString,
    connectionTimeoutMillis: 60_000,
    deadlineMs: 60_000,
    ...options,
  });
  onTestFinished(() => db.destroy());
  return db;
}

test('this PgBouncer refuses a time-out that is sent at start-up', async () => {
  const client = new pg.Client({
    connectionString: await pooled((await bed()).url),
    statement_timeout: 5000,
  });
  await expect(client.connect()).rejects.toThrow('unsupported startup parameter');
});

test('behind PgBouncer, migrations take turns and leave no lock behind', async () => {
  const { url, db: direct } = await bed();
  await sql`drop schema saga_chaos cascade`.execute(direct);
  const db = open(await pooled(url));
  await Promise.all([1, 2, 3].map(() => select(db, 'select pg_sleep(0.05)')));
  await Promise.all([migrate(db), migrate(db), migrate(db)]);
  expect(await select(direct, "select from pg_locks where locktype = 'advisory'")).toEqual([]);
  expect(await backlog(db)).toMatchObject([{ waiting: 0 }]);
});

test('behind PgBouncer, events go through the outbox, a polling relay, the inbox and a redrive', async () => {
  const { url, relay, inbox, note, applied } = await bed();
  const database = await pooled(url);
  const db = open(database);
  let healed = false;
  const consumer = inbox({
    db,
    handle: (event, transaction) => (healed ? note(transaction, event) : Promise.reject(refusal('no'))),
  });
  relay({ publish: (event) => consumer.receive(JSON.stringify(event)) }, { database });
  for (const n of [1, 2]) {
    const event = { source: 'test', type: 'counted', subject: 'a', data: { n } };
    await db.transaction().execute((transaction) => addToOutbox(transaction, { key: `${n}` }, event));
  }
  await expect.poll(() => backlog(db)).toMatchObject([{ waiting: 0 }, { waiting: 2, deadLetters: 1 }]);
  healed = true;
  await redrive(db);
  await expect.poll(applied).toEqual(['a1', 'a2']);
});

describe.each([
  ['directly', (url) => url],
  ['through PgBouncer', pooled],
])('connected %s', (_, route) => {
  const LIMITS = `select current_setting('statement_timeout') as statement,
    current_setting('idle_in_transaction_session_timeout') as idle`;

  test("a transaction has the server's limits, and the session does not keep them", async () => {
    const db = open(await route((await bed()).url), { max: 1 });
    for (const transaction of [db.transaction(), db.transaction().setIsolationLevel('serializable')])
      expect(await transaction.execute((each) => select(each, LIMITS))).toEqual([
        { statement: '1min', idle: '2min' },
      ]);
    expect(await select(db, LIMITS)).toEqual([{ statement: '0', idle: '0' }]);
  });

  test('the server frees the locks of a transaction whose client has gone silent', async () => {
    const { url, db: direct } = await bed();
    const [locked, wake] = [deferred(), deferred()];
    const silent = open(await route(url), { deadlineMs: 500, query_timeout: 60_000 })
      .transaction()
      .execute((each) =>
        select(each, 'lock table applied')
          .then(locked.resolve)
          .then(() => wake.promise),
      );
    await locked.promise;
    expect(await select(direct, 'select from applied')).toEqual([]);
    wake.resolve();
    await expect(silent).rejects.toThrow();
  });

  test('a statement outside a transaction is cancelled on the server at its deadline', async () => {
    const { url, db: direct } = await bed();
    const db = open(await route(url), { deadlineMs: 500 });
    await expect(select(db, 'select pg_sleep(600)')).rejects.toThrow('timeout');
    await expect
      .poll(() => select(direct, "select from pg_stat_activity where wait_event = 'PgSleep'"))
      .toEqual([]);
  });
});

test('a limit that the user gives pg is left as it is', async () => {
  const { url } = await bed();
  for (const db of [open(url, { statement_timeout: 7000 }), open(`${url}&statement_timeout=7000`)])
    expect(await db.transaction().execute((each) => select(each, 'show statement_timeout'))).toEqual([
      { statement_timeout: '7s' },
    ]);
});
