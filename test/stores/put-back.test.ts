import { Redis } from 'ioredis';
import pg from 'pg';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { openPostgresFeed } from '../../dist/chaos/protocols/postgres/postgres-feed.js';
import { openRedisFeed } from '../../dist/chaos/protocols/redis-feed/redis-feed.js';
import { savePostgres } from '../../dist/chaos/servers/postgres-data.js';
import { createScratchDatabase, execute } from '../../dist/chaos/servers/postgres.js';
import { keepRedis } from '../../dist/chaos/servers/redis-data.js';
import { startRedis } from '../../dist/chaos/servers/redis.js';
import { feedListener } from '../support/changes.ts';
import { serverHost, sharedPostgres } from '../support/servers.ts';

const host = serverHost();
const { changesOf, options } = feedListener(host);

describe('Postgres', () => {
  let server, url, client, feed, putBack, seeded;
  async function connect(to = url) {
    const session = new pg.Client(to).on('error', () => {});
    await session.connect();
    host.onClose(() => session.end());
    return session;
  }
  const TABLES = ['orgs', '"Odd ""name"""', 'parts', 'audit'];
  const everything = async () =>
    (await client.query(TABLES.map((table) => `select (t.*)::text from ${table} t`).join(';'))).map(
      ({ rows }) => rows,
    );

  beforeAll(async () => {
    url = await createScratchDatabase(host, (server = await sharedPostgres(host)));
    client = await connect();
    await client.query(`
      create type plan as enum ('free', 'paid');
      create table orgs (id int generated always as identity primary key, plan plan, data json, line float8[],
        twice int generated always as (id * 2) stored);
      create table "Odd ""name""" (id serial, org int references orgs on delete cascade, t bytea);
      create table parts (n int primary key) partition by list (n);
      create table all_parts partition of parts default;
      create table audit (id bigserial, note text);
      insert into orgs (plan, data, line) values ('free', 'null', '{0.1,NaN}'), ('paid', null, null);
      insert into "Odd ""name""" (org, t) values (1, '\\x00ff');
      insert into parts values (1);
      create function note() returns trigger language plpgsql as $$ begin insert into audit (note) values (tg_op); return null; end $$;
      create trigger note after insert or delete on orgs for each row execute function note()`);
    feed = await openPostgresFeed(url, options);
    host.onClose(() => feed.close());
    [putBack, seeded] = [await savePostgres(host, url), await everything()];
  });

  test('rows and sequences come back each time, with no trigger fired and no worker stopped', async () => {
    const stop = vi.fn();
    for (let trial = 0; trial < 2; trial++) {
      await client.query(
        `insert into orgs (plan) values ('free'); delete from orgs where id = 1; update parts set n = 2`,
      );
      const { rows } = await client.query(
        'select (select max(id) from orgs) as org, (select min(id) from audit) as audit',
      );
      expect(rows).toEqual([{ org: 3, audit: '1' }]);
      expect(await changesOf(feed, () => putBack(stop))).toEqual([]);
      expect(await everything()).toEqual(seeded);
    }
    expect(stop).not.toHaveBeenCalled();
  });

  test('what a trial has made is dropped, once the workers have been stopped', async () => {
    const PROVISION = `create schema acme; create table acme.users (id serial primary key); create index on orgs (plan);
      create type mood as enum ('ok'); create view paying as select from orgs; create function one() returns int return 1`;
    const stop = vi.fn();
    await client.query(PROVISION);
    await putBack(stop);
    expect(stop).toHaveBeenCalled();
    await client.query(PROVISION);
    await putBack(stop);
  });

  test('a transaction that was left open cannot commit in the next trial', async () => {
    const [other, stop] = [await connect(), vi.fn()];
    await other.query('begin; insert into parts values (7)');
    await putBack(stop);
    await expect(other.query('commit')).rejects.toThrow();
    expect([await everything(), stop.mock.calls.length]).toEqual([seeded, 1]);
  });

  test('a table that a trial has dropped is an error that names it', async () => {
    await client.query('drop table audit');
    await expect(putBack(vi.fn())).rejects.toThrow('A trial dropped the table public.audit');
  });

  test("a copy has the database's own settings too", async () => {
    const original = await createScratchDatabase(host, server);
    await execute(
      original,
      `create schema app; create table app.seeds as select 1 as n; alter database ${new URL(original).pathname.slice(1)} set search_path = app`,
    );
    const copy = await connect(await createScratchDatabase(host, server, original));
    expect((await copy.query('select n from seeds')).rows).toEqual([{ n: 1 }]);
  });
});

test("Redis's keys come back, and its feed goes on from their values", async () => {
  const [url, shadow] = await Promise.all([startRedis(host), startRedis(host, 'Redis-shadow')]);
  const feed = await openRedisFeed(url, shadow, options);
  const [client, other] = [new Redis(url), new Redis(`${url}/3`)];
  host.onClose(() => (feed.close(), client.disconnect(), other.disconnect()));
  await client
    .multi()
    .set('stock', 5)
    .set('token', 'a', 'EX', 1000)
    .set('kept', 1)
    .rpush('queue', 'p1')
    .exec();
  await other.set(Buffer.from([0xff]), 'bytes');
  const keeper = await keepRedis(host, url);
  const saved = await keeper.read();

  await client
    .multi()
    .decrby('stock', 2)
    .persist('token')
    .expire('kept', 1000)
    .lpop('queue')
    .set('lock', 1)
    .exec();
  await other.flushdb();
  await keeper.write(saved);
  const read = [
    client.mget('stock', 'lock'),
    client.lrange('queue', 0, -1),
    client.ttl('kept'),
    other.get(Buffer.from([0xff])),
  ];
  expect(await Promise.all(read)).toEqual([['5', null], ['p1'], -1, 'bytes']);
  expect(await client.ttl('token')).toBeGreaterThan(0);
  expect(await changesOf(feed, () => client.set('stock', 4))).toEqual([['update stock#1 value=-1']]);
});
