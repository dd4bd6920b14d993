import { Redis } from 'ioredis';
import pg from 'pg';
import postgres from 'postgres';
import { beforeAll, describe, expect, test } from 'vitest';
import { openPostgresFeed } from '../../dist/chaos/protocols/postgres/postgres-feed.js';
import { openRedisFeed } from '../../dist/chaos/protocols/redis-feed/redis-feed.js';
import { createScratchDatabase } from '../../dist/chaos/servers/postgres.js';
import { startRedis } from '../../dist/chaos/servers/redis.js';
import { feedListener, TRIAL } from '../support/changes.ts';
import { serverHost, sharedPostgres } from '../support/servers.ts';

const host = serverHost();
const { heard, changesOf, options } = feedListener(host);

describe('Postgres', () => {
  let url, client, feed;

  beforeAll(async () => {
    url = await createScratchDatabase(host, await sharedPostgres(host));
    client = new pg.Client(url);
    await client.connect();
    host.onClose(() => client.end());
    await client.query(`
      create table stock (id bigint primary key, n numeric, data jsonb, note text);
      insert into stock values (1, 0.3, '{"left": 5, "holds": []}'), (9007199254740993, 0, null);
      create table log (line text);
      create table loose (sku text, n int);
      insert into loose values ('a', 9), ('b', 9);
      create function pay() returns void language sql as $$ insert into log values ('paid') $$`);
    feed = await openPostgresFeed(url, options);
    host.onClose(() => feed.close());
  });

  const DEBIT = 'update stock set n = n - 0.1 where id = 1';
  const UPSERT = 'insert into stock values (7, 5) on conflict (id) do update set n = stock.n + excluded.n';
  const TAKE = `update loose set n = n - 2 where sku = 'a'`;

  test.each([
    ['a function', ['select pay()'], [['insert public.log#1']]],
    [
      'equal rows in one transaction',
      ['begin; select pay(); select pay(); commit'],
      [['insert public.log#1', 'insert public.log#2']],
    ],
    ['TRUNCATE', ['truncate log'], [['delete public.log#1', 'delete public.log#1', 'delete public.log#1']]],
    ['a rollback', ['begin', 'select pay()', 'rollback'], []],
    ['one to a savepoint', ['begin; savepoint a; select pay(); rollback to a; commit'], []],
    ['a conflict', ['insert into stock values (1) on conflict do nothing'], []],
    ['an update to the same values', ['update stock set n = n'], []],
    ['equal steps', [DEBIT, DEBIT], [['update public.stock#1 n=-0.1'], ['update public.stock#1 n=-0.1']]],
    [
      'numbers and arrays in JSON',
      [`update stock set data = '{"left": 4, "holds": [1, 2]}' where id = 1`],
      [['update public.stock#1 data.left=-1 data.holds=2']],
    ],
    [
      'ids beyond a double, and a row of many notifications',
      [
        `insert into stock values (9007199254740992, 0, null, repeat('é"1\\', 20000))`,
        'update stock set n = 1 where id = 9007199254740993',
      ],
      [['insert public.stock#1'], ['update public.stock#2 n=1']],
    ],
    [
      'a primary key that changes',
      [
        'insert into stock values (70)',
        'update stock set id = 71 where id = 70',
        'insert into stock values (70)',
        'delete from stock where id = 71',
      ],
      [
        ['insert public.stock#1'],
        ['update public.stock#1 id=1'],
        ['insert public.stock#2'],
        ['delete public.stock#1'],
      ],
    ],
    ['an upsert that adds', [UPSERT, UPSERT], [['insert public.stock#1 n=5'], ['update public.stock#1 n=5']]],
    [
      'no primary key',
      [TAKE, TAKE, `update loose set n = 0 where sku = 'b'`, `delete from loose where sku = 'a'`],
      [
        ['update public.loose#1 n=-2'],
        ['update public.loose#1 n=-2'],
        ['update public.loose#2 n=-9'],
        ['delete public.loose#1'],
      ],
    ],
    [
      'a later table with partitions',
      [
        'create schema later; create table if not exists later.parts (n int) partition by list (n)',
        'create table if not exists later.one partition of later.parts default',
        'insert into later.parts values (1)',
      ],
      [['update pg_catalog.pg_namespace#1'], ['insert later.parts#2']],
    ],
    [
      "a table of the trial's own",
      [`create table "Copy_${TRIAL}" as select 1`, `drop table "Copy_${TRIAL}"`],
      [
        ['update pg_catalog.pg_class#1', 'insert public.Copy_:id#2'],
        ['update pg_catalog.pg_class#1', 'delete public.Copy_:id#2'],
      ],
    ],
    [
      "a tenant's schema, whose rows go with it",
      [
        'create schema if not exists acme',
        'create table acme.version (n int); insert into acme.version values (1), (5)',
        'update acme.version set n = 2 where n = 1; delete from acme.version where n = 5',
        'drop schema acme cascade',
      ],
      [
        ['update pg_catalog.pg_namespace#1'],
        ['update pg_catalog.pg_class#2', 'insert acme.version#3 n=1', 'insert acme.version#4'],
        ['update acme.version#3 n=1', 'delete acme.version#4'],
        ['update pg_catalog.pg_namespace#1', 'delete acme.version#3'],
      ],
    ],
    ['a temporary table', ['create temp table t (n int); insert into t values (1); drop table t'], []],
    [
      'a trigger',
      [
        `create or replace function audit() returns trigger language plpgsql as $$ begin perform pay(); return null; end $$;
         create trigger audit after delete on stock for each row execute function audit()`,
        'delete from stock where id = 7',
      ],
      [['delete public.stock#1', 'insert public.log#2']],
    ],
    [
      'triggers that are turned off',
      [
        'alter table log disable trigger all',
        'begin; set local session_replication_role = replica; select pay(); commit',
      ],
      [['insert public.log#1']],
    ],
    [
      'a role with few rights',
      ['begin; set local role pg_write_all_data; select pay(); commit'],
      [['insert public.log#1']],
    ],
  ])('%s', async (_, statements, expected) => {
    const changes = await changesOf(feed, async () => {
      for (const statement of statements) await client.query(statement);
    });
    expect(changes).toEqual(expected);
    expect(heard.filter(({ session }) => session !== client.processID)).toEqual([]);
  });

  test('COPY', async () => {
    const sql = postgres(url, { max: 1 });
    const changes = await changesOf(feed, async () => {
      const stream = await sql`copy log from stdin`.writable();
      await new Promise((resolve) => stream.end('a\nb\n', resolve));
    });
    await sql.end();
    expect(changes).toEqual([['insert public.log#1', 'insert public.log#2']]);
  });

  test('a call is carried only if its session is one of this database', async () => {
    const { database, processID: pid } = client;
    const sessions = [{ database, pid }, { database: 'postgres', pid }, { database, pid: 1 }, undefined];
    const carried = await Promise.all(sessions.map(async (session) => feed.carries({ session })));
    expect(carried).toEqual([true, false, false, false]);
  });

  test('there is no feed for a user who is no superuser', async () => {
    const role = `${client.database}_plain`;
    await client.query(`create role ${role} login password 'plain'`);
    const plain = Object.assign(new URL(url), { username: role, password: 'plain' });
    expect(await openPostgresFeed(plain.href, options)).toBeUndefined();
    await client.query(`drop role ${role}`);
  });
});

describe('Redis', () => {
  let client, feed;

  beforeAll(async () => {
    const [url, shadowUrl] = await Promise.all([startRedis(host), startRedis(host, 'Redis-shadow')]);
    feed = await openRedisFeed(url, shadowUrl, options);
    client = new Redis(url);
    host.onClose(() => (feed.close(), client.disconnect()));
    await client.set('stock:7', 10);
  });

  const SPEND = `redis.call('set', KEYS[1], redis.call('get', KEYS[1]) - 3) redis.call('rpush', 'spent', 'x')`;

  test.each([
    [
      'DECRBY inside MULTI',
      ['multi', 'decrby stock:7 2', `set order:${TRIAL} a`, 'exec', 'decrby stock:7 2'],
      [['update stock::id#1 value=-2', 'insert order::id#2'], ['update stock::id#1 value=-2']],
    ],
    ['a script', [['eval', SPEND, 1, 'stock:7']], [['update stock::id#1 value=-3', 'insert spent#2']]],
    [
      'SET NX, and writes that do nothing',
      ['set lock a nx', 'set lock b nx', 'set lock a', 'del nothing', 'del lock'],
      [['insert lock#1'], ['delete lock#1']],
    ],
    [
      'a counter that is not there yet',
      ['incrby points 5', 'hincrby user:ann@example.com points 5'],
      [['update points#1 value=5'], ['update user::id#2 points=5']],
    ],
    [
      'equal items in a list',
      ['rpush jobs a', 'lpush jobs a', 'lrem jobs 1 a'],
      [['insert jobs#1'], ['insert jobs#2'], ['delete jobs#2']],
    ],
    [
      'a stream at its limit',
      ['xadd feed maxlen 1 * a 1', 'xadd feed maxlen 1 * a 1'],
      [['insert feed#1'], ['insert feed#2']],
    ],
    ['a set', ['sadd seen a', 'sadd seen a', 'srem seen a'], [['insert seen#1'], ['delete seen#1']]],
    [
      'a hash as a row, and as a table',
      ['hset cart:1 state new n 1', 'hset cart:1 state paid error none', 'hset charges ch_9x 5'],
      [['insert cart::id#1'], ['update cart::id#1'], ['insert charges#2']],
    ],
    [
      'JSON in another database',
      ['select 3', 'set stock:7 {"n":2}', 'set stock:7 {"n":1}', 'select 0'],
      [['insert stock::id#1'], ['update stock::id#1 value.n=-1']],
    ],
    ['a time to live', ['expire stock:7 1000'], [['update stock::id#1']]],
    ['a message', ['publish mail hello'], [['insert mail#1']]],
    [
      'any bytes',
      [1, 2].map(() => ['set', 'blob', Buffer.from('"\\\r\n\0\x07\xff', 'latin1')]),
      [['insert blob#1']],
    ],
  ])('%s', async (_, commands, expected) => {
    const changes = await changesOf(feed, async () => {
      for (const command of commands) await client.call(...(command.split?.(' ') ?? command));
    });
    expect(changes).toEqual(expected);
    expect(heard.filter(({ session }) => session !== client.stream.localPort)).toEqual([]);
  });

  test('a key that has expired is inserted again', async () => {
    const changes = await changesOf(feed, async () => {
      await client.set('lease', 'a', 'PX', 1, 'NX');
      await expect.poll(() => client.set('lease', 'a', 'NX')).toBe('OK');
    });
    expect(changes).toEqual([['insert lease#1'], ['insert lease#1']]);
  });

  test('a project that turns keyspace events off is still heard', async () => {
    await client.config('SET', 'notify-keyspace-events', '');
    expect(await changesOf(feed, () => client.set('late', 'a'))).toEqual([['insert late#1']]);
  });
});
