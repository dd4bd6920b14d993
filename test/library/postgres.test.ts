import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import { CommitUnknownError, createDatabase, migrate } from 'saga-chaos/activity';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { migrateOrders, recordTransition } from '../../dist/suites/order/activities/order-state.js';
import { createScratchDatabase } from '../../dist/chaos/servers/postgres.js';
import { startToxiproxy } from '../../dist/chaos/servers/toxiproxy.js';
import { Network } from '../../dist/chaos/network/network.js';
import { ToxiproxyApi } from '../../dist/chaos/network/toxiproxy-api.js';
import { payment } from '../../dist/suites/shop/businesses.js';
import { callService } from '../../dist/suites/shop/call-service.js';
import { serve } from '../../dist/suites/shop/http.js';
import { ledgerService } from '../../dist/suites/shop/ledger-service.js';
import { migrateShop } from '../../dist/suites/shop/tables.js';
import { serverHost, sharedPostgres } from '../support/servers.ts';

const host = serverHost();
let db, url, network;
beforeAll(async () => {
  url = await createScratchDatabase(host, await sharedPostgres(host));
  network = new Network(new ToxiproxyApi(await startToxiproxy(host)), {});
  db = createDatabase({ connectionString: url, deadlineMs: 60_000 });
  host.onClose(() => db.destroy());
  await Promise.all([migrate(db), migrate(db)]);
  await migrateOrders(db);
  await migrateShop(db);
  await sql`create table notes (id text primary key)`.execute(db);
});

const note = (on, id) => on.insertInto('notes').values({ id }).execute();
const noted = async (id) =>
  (await db.selectFrom('notes').select('id').where('id', '=', id).execute()).length === 1;

describe('the database', () => {
  /** A pool of one connection, behind Toxiproxy. */
  async function behindProxy(deadlineMs = 60_000) {
    const link = await network.openLink({ host: '127.0.0.1', port: Number(new URL(url).port) });
    const connectionString = Object.assign(new URL(url), { port: link.address.port }).href;
    const proxied = createDatabase({ connectionString, deadlineMs, connectionTimeoutMillis: 60_000, max: 1 });
    onTestFinished(() => proxied.destroy().then(() => link.close()));
    return { proxied, link };
  }
  const RESET = { type: 'reset_peer', attributes: { timeout: 0 } };

  test('calls a lost reply to COMMIT unknown, and the row is indeed there', async () => {
    const { proxied, link } = await behindProxy();
    const writing = proxied.transaction().execute(async (transaction) => {
      await note(transaction, 'unknown');
      await link.addToxic('downstream', RESET);
    });
    await expect(writing).rejects.toThrow(CommitUnknownError);
    expect(await noted('unknown')).toBe(true);
  });

  test.each([
    ['a reset', RESET, 60_000, /ECONNRESET/],
    ['a half-open connection', { type: 'timeout', attributes: { timeout: 0 } }, 2000, /timeout/],
  ])(
    'survives %s inside a transaction, with the true error and a fresh connection',
    async (id, toxic, deadlineMs, error) => {
      const { proxied, link } = await behindProxy(deadlineMs);
      let heal;
      const writing = proxied.transaction().execute(async (transaction) => {
        heal = await link.addToxic('upstream', toxic);
        await note(transaction, id);
      });
      await expect(writing).rejects.toThrow(error);
      await heal();
      await note(proxied, id);
      expect(await noted(id)).toBe(true);
    },
  );

  test('does not commit a transaction that has swallowed the loss of its connection', async () => {
    const { proxied, link } = await behindProxy();
    const writing = proxied.transaction().execute(async (transaction) => {
      await link.addToxic('upstream', RESET);
      await note(transaction, 'lost').catch(() => {});
    });
    await expect(writing).rejects.toThrow('lost earlier in this transaction');
    expect(await noted('lost')).toBe(false);
  });

  test("leaves a transaction's own statement_timeout to the server, so that the session goes on", async () => {
    const { proxied, link } = await behindProxy();
    await proxied.transaction().execute(async (transaction) => {
      await sql`savepoint before`.execute(transaction);
      await link.addToxic('downstream', { type: 'latency', attributes: { latency: 100 } });
      await sql`set local statement_timeout = 50`.execute(transaction);
      await expect(sql`select pg_sleep(60)`.execute(transaction)).rejects.toHaveProperty('code', '57014');
      await sql`rollback to savepoint before`.execute(transaction);
      await note(transaction, 'went on');
    });
    expect(await noted('went on')).toBe(true);
  });

  test('does not let COMMIT roll back in silence', async () => {
    const writing = db.transaction().execute(async (transaction) => {
      await note(transaction, 'swallowed');
      await note(transaction, 'swallowed').catch(() => {});
    });
    await expect(writing).rejects.toThrow('COMMIT rolled back');
    expect(await noted('swallowed')).toBe(false);
  });
});

test("an order's step that trails its own undoing writes no event", async () => {
  for (const to of ['undone', 'done', 'undone'])
    await recordTransition(db, { orderId: 'late', step: 'pay', to, key: randomUUID() });
  expect(await db.selectFrom('saga_chaos.outbox').select('event').execute()).toMatchObject([
    { event: { type: 'pay.undone' } },
  ]);
});

describe('a stand-in service', () => {
  let service;
  beforeAll(async () => {
    service = await serve(ledgerService(db, payment, true));
    host.onClose(service.close);
  });
  const post = (path, orderId, key, more) =>
    fetch(service.url + path, {
      method: 'POST',
      headers: key ? { 'idempotency-key': key } : {},
      body: JSON.stringify({ orderId, reference: 'r', card: 'good', amountMinor: 1999, ...more }),
    }).then(({ status }) => status);
  const ledger = async (orderId) =>
    (await db.selectFrom('shop.ledger').selectAll().where('order_id', '=', orderId).execute()).map(
      ({ entry }) => entry,
    );

  test('charges once under concurrent duplicates of a key, and each time without one', async () => {
    expect(await Promise.all(Array.from({ length: 8 }, () => post('/charges', 'keyed', 'k1')))).toEqual(
      Array(8).fill(201),
    );
    await Promise.all([post('/charges', 'bare'), post('/charges', 'bare')]);
    expect([await ledger('keyed'), await ledger('bare')]).toEqual([['done'], ['done', 'done']]);
  });

  test('refuses a request that arrives after its compensation', async () => {
    expect([await post('/refunds', 'fenced', 'k2'), await post('/charges', 'fenced', 'k3')]).toEqual([
      201, 410,
    ]);
    expect(await ledger('fenced')).toEqual(['nothing-to-undo']);
  });

  test('takes money in whole minor units only, and the caller sees that as final', async () => {
    const body = { orderId: 'fraction', reference: 'r', card: 'good', amountMinor: 19.99 };
    await expect(callService(`${service.url}/charges`, body)).rejects.toHaveProperty('nonRetryable', true);
  });

  test('has a ledger that cannot be changed', async () => {
    await expect(db.deleteFrom('shop.ledger').execute()).rejects.toThrow('append-only');
  });
});
