import { expect, test } from 'vitest';
import { PROTOCOLS } from '../../dist/chaos/protocols/protocols.js';

/** Each turn is a statement, its tag or ERROR, and the status after it. Gives `w` if it writes, `a` if it was applied. */
function converse(...turns) {
  const conversation = PROTOCOLS.postgres.open();
  return turns.map(([statement, tag, status]) => {
    const { writes } = conversation.request(statement);
    conversation.reply(tag === 'ERROR' ? { error: true } : { tag });
    return (writes ? 'w' : '') + (conversation.reply({ status }) ? 'a' : '');
  });
}

const BEGIN = ['begin', 'BEGIN', 'T'];
const INSERT = ['insert into a values (1)', 'INSERT 0 1', 'T'];
const COMMIT = ['commit', 'COMMIT', 'I'];

test.each([
  ['an insert', [['INSERT\nINTO a values (1)', 'INSERT 0 1', 'I']], ['wa']],
  [
    'one that finds its row there',
    [['insert into a values (1) on conflict do nothing', 'INSERT 0 0', 'I']],
    ['w'],
  ],
  ['one that fails', [['insert into a values (1)', 'ERROR', 'I']], ['w']],
  [
    'a write inside a query',
    [['with b as (update a set n = 1 returning n) select * from b', 'SELECT 1', 'I']],
    ['wa'],
  ],
  [
    'a query that only speaks of one',
    [["with b as (select 'delete from a') select * from b", 'SELECT 1', 'I']],
    [''],
  ],
  ['a transaction', [BEGIN, INSERT, COMMIT], ['', '', 'wa']],
  ['one that only reads', [BEGIN, ['select 1 from a for update', 'SELECT 1', 'T'], COMMIT], ['', '', '']],
  [
    'one that is rolled back, and the next',
    [BEGIN, INSERT, ['rollback', 'ROLLBACK', 'I'], BEGIN, COMMIT],
    ['', '', '', '', ''],
  ],
  [
    'one whose commit is a rollback',
    [BEGIN, INSERT, ['select 1/0', 'ERROR', 'E'], ['commit', 'ROLLBACK', 'I']],
    ['', '', '', 'w'],
  ],
])('Postgres: %s', (_, turns, expected) => {
  expect(converse(...turns)).toEqual(expected);
});

test.each([
  ['POST', 201, true],
  ['POST', 303, true],
  ['PUT', 409, false],
  ['GET', 200, false],
])('HTTP: whether a %s that gets %i was applied', (method, status, applied) => {
  const conversation = PROTOCOLS.http.open();
  expect(conversation.request({ method, path: '/orders/17?x=1', trial: 't1' }).name).toBe(
    `${method} /orders/:id`,
  );
  expect(conversation.reply({ status })).toBe(applied);
});

function message(type, ...strings) {
  const body = Buffer.from(strings.map((text) => `${text}\0`).join(''));
  const head = Buffer.from(`${type}....`);
  head.writeUInt32BE(body.length + 4, 1);
  return Buffer.concat([head, body]);
}
const ready = (status) => Buffer.from(`Z\0\0\0\x05${status}`);
const byteByByte = (bytes, hear) => [...bytes].map((byte) => hear(Buffer.of(byte))).filter(Boolean);

test('Postgres is read on the wire, after a refused TLS and in any pieces', () => {
  const ssl = Buffer.from('0000000804d2162f', 'hex');
  const wire = PROTOCOLS.postgres.openWire(ssl);
  wire.request(ssl);
  wire.reply(Buffer.from('N'));
  wire.request(Buffer.from('000000090003000000', 'hex'));
  expect([wire.idle, wire.reply(ready('I')), wire.idle]).toEqual([false, false, true]);

  expect(wire.request(message('P', 's1', 'insert into "orders" values ($1)'))).toBeUndefined();
  const sent = Buffer.concat([message('B', '', 's1'), message('E', ''), message('S')]);
  expect(byteByByte(sent, (bytes) => wire.request(bytes))).toEqual([
    { name: 'insert orders', writes: true, commits: true, inserts: ['orders'] },
  ]);
  expect(
    byteByByte(Buffer.concat([message('C', 'INSERT 0 1'), ready('I')]), (bytes) => wire.reply(bytes)),
  ).toEqual([true]);
  expect(
    wire.request(message('Q', 'insert into a values (1) on conflict (n) do update set n = 1')).inserts,
  ).toBeUndefined();
});

const command = (text) =>
  Buffer.from(
    `*${text.split(' ').length}\r\n${text
      .split(' ')
      .map((word) => `$${word.length}\r\n${word}\r\n`)
      .join('')}`,
  );

test.each([
  [['SET cart:17 x'], '+OK\r\n', 'set cart', true],
  [['SET lock x NX'], '$-1\r\n', 'set', false],
  [['DECR stock:1'], ':-1\r\n', 'decr stock', true],
  [['HGETALL cart:17'], '*2\r\n$1\r\na\r\n$4\r\n\r\n\r\n\r\n', 'hgetall cart', false],
  [['MULTI', 'INCR n', 'EXEC'], '+OK\r\n+QUEUED\r\n*1\r\n:1\r\n', 'exec', true],
  [['EVALSHA abc 0'], '-NOSCRIPT\r\n', 'eval', false],
  [['INFO'], '$2\r\nok\r\n', undefined, false],
])('Redis is read on the wire: %j', (commands, reply, name, applied) => {
  const sent = Buffer.concat(commands.map(command));
  const wire = PROTOCOLS.redis.openWire(sent);
  expect([wire.request(sent)?.name, wire.idle]).toEqual([name, false]);
  expect([byteByByte(Buffer.from(reply), (bytes) => wire.reply(bytes)).length > 0, wire.idle]).toEqual([
    applied,
    true,
  ]);
});

test('another protocol is taken for neither', () => {
  const first = Buffer.from('AMQP\0\0\t\x01');
  expect([PROTOCOLS.postgres.openWire(first), PROTOCOLS.redis.openWire(first)]).toEqual([
    undefined,
    undefined,
  ]);
});

test.each([
  ['update stock set n = n - $1 where sku = $2', true],
  ['UPDATE "public"."Stock" SET "n" = ("public"."Stock"."n" - $1) WHERE id = 1', true],
  ['update stock set n = coalesce(n, 0) + 1', true],
  ['insert into stock values (1) on conflict (sku) do update set n = stock.n + excluded.n', true],
  ['insert into stock values (1) on conflict (sku) do update set n = excluded.n + 1', false],
  ['update stock set n = $1 where n = n + 0', false],
  ['update orders set state = $1, version = version + 1', false],
])('Postgres: whether %s adds to an amount', (statement, adds) => {
  expect(Boolean(PROTOCOLS.postgres.open().request(statement).increments)).toBe(adds);
});

test.each([
  ['UPDATE 1', ['update a']],
  ['UPDATE 0', undefined],
])('Postgres: the commit after an increment that is tagged %s', (tag, increments) => {
  const conversation = PROTOCOLS.postgres.open();
  for (const [statement, each] of [BEGIN, ['update a set n = n + 1', tag]]) {
    conversation.request(statement);
    conversation.reply({ tag: each });
    conversation.reply({ status: 'T' });
  }
  expect(conversation.request('commit').increments).toEqual(increments);
});

test.each([
  ['DECRBY', 'stock:7', ['decrby stock']],
  ['INCR', 'orders:next', undefined],
  ['INCRBY', 'metrics:sold', undefined],
])('Redis: whether %s %s adds to an amount', (command, key, increments) => {
  const bytes = Buffer.from(`*2\r\n$${command.length}\r\n${command}\r\n$${key.length}\r\n${key}\r\n`);
  expect(PROTOCOLS.redis.openWire(bytes).request(bytes).increments).toEqual(increments);
});
