import { connect } from 'node:net';
import mysql from 'mysql2/promise';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { hearBytes } from '../../dist/chaos/network/trace-socket.js';
import { openMysqlFeed } from '../../dist/chaos/protocols/mysql/mysql-feed.js';
import { mysql as protocol } from '../../dist/chaos/protocols/mysql/mysql.js';
import { allow, confine } from '../../dist/chaos/servers/confine.js';
import { saveMysql } from '../../dist/chaos/servers/mysql-data.js';
import { executeOnMysql, startMysql } from '../../dist/chaos/servers/mysql.js';
import { runPrepare } from '../../dist/chaos/servers/prepare.js';
import { feedListener } from '../support/changes.ts';
import { serverHost } from '../support/servers.ts';

const host = serverHost();
const { heard, changesOf, options } = feedListener(host);
let url, client, feed, putBack;

async function session(more) {
  const connection = await mysql.createConnection({ uri: url, multipleStatements: true, ...more });
  host.onClose(() => connection.destroy());
  return connection.on('error', () => {});
}

beforeAll(async () => {
  url = await startMysql(host);
  await executeOnMysql(
    url,
    `create table stock (id bigint primary key, n decimal(9, 2), data json, twice decimal(9, 2) as (n * 2) virtual invisible);
    insert into stock values (1, 0.3, '{"left": 5}'), (9007199254740993, 0, null);
    create table log (line text);
    create table orders (id int auto_increment primary key, item bigint, foreign key (item) references stock (id));
    insert into orders (item) values (1);
    create database other;
    create table other.notes (note blob);
    DELIMITER //
    create trigger noted after insert on orders for each row begin insert into log values ('ordered'); end //
    create procedure pay() begin select 1; insert into log values ('paid'); commit; end //
    DELIMITER ;
    -- The end.`,
  );
  [client, feed, putBack] = [await session(), await openMysqlFeed(url, options), await saveMysql(host, url)];
  host.onClose(() => feed.close());
});

describe('its changes', () => {
  const DEBIT = 'update stock set n = n - 0.1 where id = 1';
  test.each([
    ['a procedure', ['call pay()'], [['insert log#1']]],
    ['a trigger', ['insert into orders (item) values (1)'], [['insert orders#1', 'insert log#2']]],
    ['a rollback', ['begin', DEBIT, 'rollback'], []],
    [
      'one to a savepoint',
      [`begin; insert into log values ('a'); savepoint a; ${DEBIT}; rollback to a; commit`],
      [['insert log#1']],
    ],
    ['a conflict', ['insert ignore into stock (id) values (1)'], []],
    ['equal steps', [DEBIT, DEBIT], Array(2).fill(['update stock#1 n=-0.1 twice=-0.2'])],
    [
      'a number in JSON',
      [`update stock set data = '{"left": 4}' where id = 1`],
      [['update stock#1 data.left=-1']],
    ],
    [
      'ids beyond a double',
      ['insert into stock (id) values (9007199254740992)', 'delete from stock where id = 9007199254740993'],
      [['insert stock#1'], ['delete stock#2']],
    ],
    [
      'another database, after a new log',
      ['flush binary logs', `insert into other.notes values ('a')`],
      [['insert other.notes#1']],
    ],
    ['TRUNCATE', ['truncate log'], [['update schema#1']]],
  ])('%s', async (_, statements, expected) => {
    const work = async () => {
      for (const statement of statements) await client.query(statement);
    };
    expect(await changesOf(feed, work)).toEqual(expected);
    expect(heard.filter(({ session }) => session !== client.threadId)).toEqual([]);
  });
});

describe('its calls', () => {
  /** What is read from the bytes of a real client, which come one at a time: each call, and whether its write became final. */
  async function callsOf(work) {
    const calls = [];
    const stream = connect(Number(new URL(url).port), '127.0.0.1');
    let wire;
    const write = stream.write.bind(stream);
    stream.write = (bytes, ...rest) => {
      const call = (wire ??= protocol.openWire(bytes)).request(bytes);
      if (call)
        calls.push(
          [call.name, ...['inTransaction', 'commits', 'writes'].filter((trait) => call[trait])].join(', '),
        );
      return write(bytes, ...rest);
    };
    hearBytes(stream, (bytes) => {
      for (const byte of (wire && bytes) || [])
        if (wire.reply(Buffer.from([byte]))) calls.push(`${calls.pop()}, applied`);
    });
    const own = await session({ stream });
    for (const step of work) {
      await (typeof step === 'string' ? own.query(step) : step(own)).catch(() => {});
      expect(wire.idle, String(step)).toBe(true);
    }
    return calls;
  }
  const INSERT = "insert into `log` values ('it\\'s; commit')";

  test.each([
    [
      'outside a transaction',
      [INSERT, 'select * from stock'],
      ['insert log, commits, writes, applied', 'select stock'],
    ],
    [
      'a write that changes nothing, or fails',
      ['delete from log where 0', 'delete from nothing'],
      ['delete log, commits, writes', 'delete nothing, commits, writes'],
    ],
    [
      'a transaction',
      ['begin', INSERT, 'commit', 'commit'],
      ['begin, inTransaction', 'insert log, inTransaction', 'commit, commits, writes, applied', 'commit'],
    ],
    [
      'with autocommit off',
      ['set autocommit = 0', INSERT, 'rollback', 'commit', INSERT, 'set autocommit = 1'],
      [
        'insert log, inTransaction',
        'rollback, inTransaction',
        'commit, commits',
        'insert log, inTransaction',
        'commit, commits, writes, applied',
      ],
    ],
    [
      'several statements as one',
      [`begin; select 2; ${INSERT}; commit`],
      ['insert log, commits, writes, applied'],
    ],
    ['a procedure with results', ['call pay()'], ['call, commits, writes, applied']],
    [
      'prepared statements',
      [
        (own) => own.execute('insert into log values (?)', ['a']),
        (own) => own.execute('select ?, null from stock', [0]),
      ],
      ['insert log, commits, writes, applied', 'select stock'],
    ],
    [
      'attributes',
      [(own) => own.query({ sql: INSERT, attributes: { trace: 'abc', n: 1, none: null } })],
      ['insert log, commits, writes, applied'],
    ],
    ["a client's own", ['set names utf8mb4', 'select @@version', 'show tables', (own) => own.ping()], []],
  ])('%s', async (_, work, expected) => expect(await callsOf(work)).toEqual(expected));
});

test('port 3306 of any host leads to it, whatever the user and the password', async () => {
  const confinement = await confine(host, 'test');
  await allow(confinement, { named: [], usual: { 3306: url }, watched: [] });
  // The first login then needs the server's key.
  await client.query('flush privileges');
  const CODE = `
    import assert from 'assert'; import mysql from 'mysql2/promise';
    for (const [asked, given] of [['shop', 'saga_chaos'], ['other', 'other'], ['', 'saga_chaos']]) {
      const client = await mysql.createConnection('mysql://app:secret@db.example.test/' + asked);
      assert.deepEqual((await client.query('select database() as name, connection_id() as id'))[0], [{ name: given, id: client.threadId }]);
    }
    process.exit();`;
  await expect(
    runPrepare('node --input-type=module -e "$CODE"', '.', { CODE }, [], confinement),
  ).resolves.toBeUndefined();
});

describe('putting its data back', () => {
  const ask = async (text) =>
    (await client.query({ sql: text, rowsAsArray: true, supportBigNumbers: true }))[0];

  test('rows and the next id come back, and a trigger is neither fired nor lost', async () => {
    const stop = vi.fn();
    for (let trial = 0; trial < 2; trial++) {
      expect(await changesOf(feed, () => putBack(stop))).toEqual([]);
      await ask('insert into orders (item) values (1)');
      expect(
        await ask(
          'select id from orders; select * from log; select id, n from stock; select * from other.notes',
        ),
      ).toEqual([
        [[1], [2]],
        [['ordered']],
        [
          [1, '0.30'],
          ['9007199254740993', '0.00'],
        ],
        [],
      ]);
    }
    expect(stop).not.toHaveBeenCalled();
  });

  test('a new table is dropped and an open transaction ended, once the workers have been stopped', async () => {
    const [reader, stop] = [await session(), vi.fn()];
    await ask('create database acme; create table acme.users (id int)');
    await reader.query('begin; select * from orders');
    await putBack(stop);
    expect(stop).toHaveBeenCalled();
    await expect(reader.query('commit')).rejects.toThrow();
    expect(await ask(`show databases like 'acme'`)).toEqual([]);
  });
});
