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
  ['a function', [['select make_payment($1, 5)', 'SELECT 1', 'I']], ['wa']],
  ['one that gives no rows', [['select * from shop.pay($1)', 'SELECT 0', 'I']], ['wa']],
  ['one in a transaction', [BEGIN, ['select pay(id) from a', 'SELECT 1', 'T'], COMMIT], ['', '', 'wa']],
  [
    "Postgres's own functions",
    [
      [
        'with b(n) as (select count(*), now() from a where n in (1)) select to_json(b) from b',
        'SELECT 1',
        'I',
      ],
    ],
    [''],
  ],
  ['COPY FROM', [['copy a (n) from stdin', 'COPY 2', 'I']], ['wa']],
  ['COPY TO', [['copy (select n from a) to stdout', 'COPY 2', 'I']], ['']],
  ['TRUNCATE', [['truncate a', 'TRUNCATE TABLE', 'I']], ['wa']],
  ['a block', [['do $$ begin perform 1; end $$', 'DO', 'I']], ['wa']],
  ['a transaction in one text', [['begin; delete from a; commit', 'DELETE 1', 'I']], ['wa']],
  ['one that begins in one text', [['begin; delete from a', 'DELETE 1', 'T'], COMMIT], ['', 'wa']],
  ['a commit that begins the next', [BEGIN, INSERT, ['commit and chain', 'COMMIT', 'T']], ['', '', 'wa']],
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
    { name: 'insert orders', writes: true, commits: true },
  ]);
  expect(
    byteByByte(Buffer.concat([message('C', 'INSERT 0 1'), ready('I')]), (bytes) => wire.reply(bytes)),
  ).toEqual([true]);
});

const execute = (text) => [message('P', '', text), message('B', '', ''), message('E', '')];

function openedWire() {
  const startup = Buffer.from('\0\0\0\x17\0\x03\0\0database\0shop\0\0');
  const wire = PROTOCOLS.postgres.openWire(startup);
  wire.request(startup);
  wire.reply(Buffer.concat([Buffer.from('4b0000000c0000002a00000000', 'hex'), ready('I')]));
  return wire;
}

test.each([
  ['an extended', execute('BEGIN'), []],
  ['a simple', [message('Q', 'BEGIN')], [ready('T')]],
])(
  'BEGIN as %s query in one write with its first statement leaves the write to the commit',
  (_, begin, more) => {
    const wire = openedWire();
    const session = { database: 'shop', pid: 42 };
    const first = wire.request(Buffer.concat([...begin, ...execute('select pay($1)'), message('S')]));
    expect(first).toMatchObject({ writes: false, commits: false, session });
    const replies = [message('C', 'BEGIN'), ...more, message('C', 'SELECT 1'), ready('T')];
    expect([wire.reply(Buffer.concat(replies)), wire.idle]).toEqual([false, true]);
    const commit = wire.request(Buffer.concat([...execute('COMMIT'), message('S')]));
    expect(commit).toEqual({ name: 'commit', writes: true, commits: true, session });
    expect(wire.reply(Buffer.concat([message('C', 'COMMIT'), ready('I')]))).toBe(true);
  },
);

test('a COPY that is sent with Execute has one answer for its two Syncs', () => {
  const wire = openedWire();
  wire.request(Buffer.concat([...execute('copy a from stdin'), message('S')]));
  wire.request(Buffer.concat([message('d', '1'), message('c'), message('S')]));
  expect([wire.reply(Buffer.concat([message('C', 'COPY 1'), ready('I')])), wire.idle]).toEqual([true, true]);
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
  [['SETNX lock x'], ':0\r\n', 'setnx', false],
  [['DECR stock:1'], ':0\r\n', 'decr stock', true],
  [['SET a x GET'], '$-1\r\n', 'set', true],
  [['EVALSHA abc 0'], '$-1\r\n', 'eval', true],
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

test('a write inside MULTI is made final by its EXEC', () => {
  const wire = PROTOCOLS.redis.openWire(command('MULTI'));
  const commits = ['MULTI', 'DECRBY stock:7 2', 'EXEC'].map((text) => wire.request(command(text)).commits);
  expect(commits).toEqual([false, false, true]);
});
