import { createClient } from '@redis/client';
import { sql } from 'kysely';
import {
  addToOutbox,
  backlog,
  createDatabase,
  discard,
  httpListener,
  listDeadLetters,
  redrive,
  refusal,
  startInbox,
} from 'saga-chaos/activity';
import { describe, expect, onTestFinished, test } from 'vitest';
import { deferred } from '../../dist/chaos/core/wait.js';
import { startRedis } from '../../dist/chaos/servers/redis.js';
import { eventBeds, HALF_OPEN, message } from '../support/event-bed.ts';
import { listen } from '../support/listen.ts';
import { serverHost } from '../support/servers.ts';

const host = serverHost();
const bed = eventBeds(host, { ownServer: true });

async function receiveAll(inbox, ...messages) {
  const receipts = [];
  for (const each of messages) receipts.push(await inbox.receive(each));
  return receipts;
}

test('concurrent duplicates reach the handler once, for each consumer', async () => {
  const { inbox } = await bed();
  const handled = [];
  const [one, other] = ['one', 'other'].map((consumer) =>
    inbox({ consumer, handle: async () => handled.push(consumer) }),
  );
  const unordered = message('x', 1, { subject: undefined, subjectsequence: undefined });
  for (const body of [message('a', 1), unordered]) {
    const receipts = await Promise.all([one, one, one, other].map((each) => each.receive(body)));
    expect(receipts.sort()).toEqual(['applied', 'applied', 'duplicate', 'duplicate']);
  }
  expect(handled.sort()).toEqual(['one', 'one', 'other', 'other']);
});

test('early events wait for their turn, also across a restart', async () => {
  const { db, inbox, applied } = await bed();
  const first = inbox();
  expect(await receiveAll(first, message('a', 3), message('a', 2), message('b', 1))).toEqual([
    'waiting',
    'waiting',
    'applied',
  ]);
  expect((await backlog(db))[1]).toMatchObject({ consumer: 'test', waiting: 2, deadLetters: 0 });
  await first.stop();
  await inbox().receive(message('a', 1));
  await expect.poll(applied).toEqual(['b1', 'a1', 'a2', 'a3']);
});

test("a failed handler's writes are undone, and it is tried again ahead of later events", async () => {
  const { inbox, note, applied } = await bed();
  let failures = 3;
  const flaky = inbox({
    async handle(event, transaction) {
      await note(transaction, event);
      // A swallowed error leaves the transaction unable to commit.
      if (failures-- > 0) await sql`select 1 / 0`.execute(transaction).catch(() => {});
    },
  });
  expect((await receiveAll(flaky, message('a', 1), message('a', 2)))[0]).toBe('waiting');
  await expect.poll(applied).toEqual(['a1', 'a2']);
});

test('whatever is not a valid event is kept as a dead letter, with the cause', async () => {
  const { db, inbox, applied } = await bed();
  const bad = [
    [message('a', 1, { data: { n: 'High' } }), 'schema of counted. n: '],
    [message('b', 1, { type: 'constructor' }), 'no schema for the type constructor'],
    [message('c', 1, { id: 'x\0' }), 'NUL'],
    ['{"cut', 'Not a CloudEvent'],
    [Buffer.from([0xff, 0]), 'Not a CloudEvent'],
    [message('e', 1, { subjectstamp: 'soon' }), 'subjectstamp'],
  ];
  const receipts = await receiveAll(inbox(), `\uFEFF${message('d', 1)}`, ...bad.map(([body]) => body));
  expect(receipts).toEqual(['applied', ...bad.map(() => 'dead-letter')]);
  expect(await listDeadLetters(db)).toMatchObject(
    bad.map(([body, why]) => ({ body: String(body), error: expect.stringContaining(why) })),
  );

  await discard(db, { consumer: 'test' });
  await expect.poll(() => backlog(db)).toHaveLength(1);
  expect(await applied()).toEqual(['d1']);
});

test('a dead letter holds back its subject, until it is redriven or discarded', async () => {
  const { db, inbox, note, applied } = await bed();
  let healed = false;
  const picky = inbox({
    handle: (event, transaction) =>
      event.data.n === 1 && !healed ? Promise.reject(refusal('no')) : note(transaction, event),
  });
  await receiveAll(picky, message('a', 1), message('a', 2), message('b', 1), message('b', 2));
  expect(await listDeadLetters(db)).toMatchObject([
    { id: 'a1', behind: 1 },
    { id: 'b1', behind: 1 },
  ]);
  healed = true;
  await discard(db, { ids: ['b1'] });
  await expect.poll(applied).toEqual(['b2']);
  await redrive(db);
  await expect.poll(applied).toEqual(['b2', 'a1', 'a2']);
});

test('a redrive sends the original of an event that was spoilt on its way', async () => {
  const { db, add, relay, inbox, applied } = await bed();
  const consumer = inbox();
  let spoil = true;
  await add('a1', 'a2');
  relay({
    publish: (event) =>
      consumer.receive(JSON.stringify({ ...event, ...(spoil && event.data.n === 1 && { data: {} }) })),
  });
  await expect.poll(() => backlog(db)).toMatchObject([{ waiting: 0 }, { waiting: 2, deadLetters: 1 }]);
  spoil = false;
  await redrive(db);
  await expect.poll(applied).toEqual(['a1', 'a2']);
  expect(await listDeadLetters(db)).toEqual([]);
});

test('a number is used up by an event that is ignored, discarded or known under another', async () => {
  const { inbox, applied } = await bed();
  const changes = [{}, { type: 'other' }, { type: 'saga-chaos.discarded' }, { id: 'a1' }, {}];
  await receiveAll(
    inbox({ ignoreOtherTypes: true }),
    ...changes.map((change, index) => message('a', index + 1, change)),
  );
  expect(await applied()).toEqual(['a1', 'a5']);
});

test('one that joins midway begins at the first event that it sees, even if that fails', async () => {
  const { inbox, note, applied } = await bed();
  let down = true;
  const late = inbox({
    joinMidway: true,
    handle: (event, transaction) =>
      down && event.data.n === 7 ? Promise.reject(new Error('down')) : note(transaction, event),
  });
  expect(await receiveAll(late, message('a', 7), message('a', 8))).toEqual(['waiting', 'waiting']);
  down = false;
  await expect.poll(applied).toEqual(['a7', 'a8']);
});

test('one that joins midway makes a dead letter of an earlier event, which a redrive applies', async () => {
  const { db, inbox, applied } = await bed();
  expect(await receiveAll(inbox({ joinMidway: true }), message('a', 7), message('a', 6))).toEqual([
    'applied',
    'dead-letter',
  ]);
  await redrive(db);
  await expect.poll(applied).toEqual(['a7', 'a6']);
});

test('one that joins midway keeps the order in which events were handed to it', async () => {
  const { inbox, applied } = await bed();
  const late = inbox({ joinMidway: true });
  const numbers = Array.from({ length: 9 }, (_, index) => index + 4);
  await Promise.all([...'abc'].flatMap((subject) => numbers.map((n) => late.receive(message(subject, n)))));
  expect(await applied()).toHaveLength(27);
});

test('one that joins midway has finished with all that it was handed when it has stopped', async () => {
  const { inbox, applied } = await bed();
  const late = inbox({ joinMidway: true, timeoutMs: 3_600_000 });
  const receipts = [];
  for (let n = 4; n < 24; n++) void late.receive(message('a', n)).then((each) => receipts.push(each));
  await late.stop();
  expect(await applied()).toHaveLength(20);
  expect(receipts).toEqual(Array(20).fill('applied'));
});

test('a database that is derived from another keeps its limits', async () => {
  const { url, inbox } = await bed();
  const db = createDatabase({ connectionString: url, deadlineMs: 60_000, max: 20 });
  onTestFinished(() => db.destroy());
  const [together, begun] = [deferred(), new Set()];
  const wide = inbox({
    db: db.withSchema('public').withoutPlugins(),
    handle: ({ id }) => (begun.add(id).size === 9 && together.resolve(), together.promise),
  });
  // The default pool allows for eight at once.
  const receipts = [...'abcdefghi'].map((subject) => wide.receive(message(subject, 1)));
  expect(await Promise.race(receipts)).toBe('applied');
  expect(await Promise.all(receipts)).toEqual(Array(9).fill('applied'));
});

test('a copy of a dead letter, or of an event that is backing off, does not reach the handler', async () => {
  const { inbox } = await bed();
  const handled = [];
  const failing = inbox({
    retryDelayMs: 30_000,
    handle: ({ id }) => (handled.push(id), Promise.reject(id === 'a1' ? refusal('no') : new Error('down'))),
  });
  const receipts = await receiveAll(failing, ...[...'aabb'].map((subject) => message(subject, 1)));
  expect([receipts, handled]).toEqual([
    ['dead-letter', 'dead-letter', 'waiting', 'waiting'],
    ['a1', 'b1'],
  ]);
});

test("an event whose handler loses its session is kept, with the handler's own error", async () => {
  const { db, inbox } = await bed();
  const errors = [];
  const doomed = inbox({
    retryDelayMs: 30_000,
    onError: ({ message }) => errors.push(message),
    handle: (_, transaction) => sql`select pg_terminate_backend(pg_backend_pid())`.execute(transaction),
  });
  expect(await doomed.receive(message('a', 1))).toBe('waiting');
  expect([errors[0], (await backlog(db))[1].waiting]).toEqual([expect.stringContaining('terminating'), 1]);
});

test('handlers that answer each other carry the chain on, and stop when its hops are spent', async () => {
  const { db, relay, inbox } = await bed();
  const ping = { source: 'test', type: 'counted', subject: 'a', data: { n: 1 } };
  const seen = [];
  const echo = inbox({
    handle: (event, transaction, cause) => (seen.push(event), addToOutbox(transaction, cause, ping)),
  });
  await db
    .transaction()
    .execute((each) => addToOutbox(each, { key: 'root', budget: { hops: 3, tokens: 9 } }, ping));
  relay({ publish: (event) => echo.receive(JSON.stringify(event)) });

  await expect
    .poll(() => listDeadLetters(db))
    .toMatchObject([{ error: expect.stringContaining('hops is spent') }]);
  expect(seen.map(({ budgethops }) => budgethops)).toEqual([2, 1, 0]);
  expect(seen[2]).toMatchObject({ causalchain: `root,${seen[0].id},${seen[1].id}`, budgettokens: 9 });
});

test('over HTTP, only what was kept is acknowledged', async () => {
  const { url, inbox, proxied } = await bed();
  const postgres = await proxied(url);
  const db = createDatabase({ connectionString: postgres.url });
  onTestFinished(() => db.destroy());
  const { server, url: at } = await listen(
    {},
    httpListener(inbox({ db }), () => {}),
  );
  onTestFinished(() => server.close().closeAllConnections());
  const post = async (body) => (await fetch(at, { method: 'POST', body })).status;

  expect([await post(message('a', 1)), await post('x'.repeat(1_000_001)), (await fetch(at)).status]).toEqual([
    200, 413, 405,
  ]);
  await postgres.link.disable();
  expect(await post(message('a', 2))).toBe(503);
});

test('an event that a body parser has taken is not acknowledged', async () => {
  const { inbox } = await bed();
  const errors = [];
  const listener = httpListener(inbox(), (error) => errors.push(error.message));
  const { server, url } = await listen({}, (request, response) =>
    request.resume().on('end', () => listener(request, response)),
  );
  onTestFinished(() => server.close().closeAllConnections());
  const { status } = await fetch(url, { method: 'POST', body: message('a', 1) });
  expect([status, errors]).toEqual([503, [expect.stringContaining('ahead of any body parser')]]);
});

describe('a handler that hangs', () => {
  /** An inbox on a pool of its own, whose handler hangs on the first events of the `sick` subjects. */
  async function hanging(sick, options, max = 5) {
    const { url, inbox, note, applied } = await bed();
    const db = createDatabase({ connectionString: url, deadlineMs: 60_000, max });
    onTestFinished(() => db.destroy());
    const [hung, over] = [[], deferred()];
    const start = () =>
      inbox({
        db,
        async handle(event, transaction, _, signal) {
          await note(transaction, event);
          if (!sick.has(event.subject) || event.data.n > 1) return;
          hung.push({ transaction, signal });
          await over.promise;
        },
        ...options,
      });
    const inboxes = [start(), start()];
    onTestFinished(over.resolve);
    return { url, db, inbox, inboxes, hung, over, applied };
  }

  test('holds one connection, however many of its copies and later events come', async () => {
    const { inboxes, hung, over, applied } = await hanging(new Set('a'), { timeoutMs: 3_600_000 }, 2);
    const [inbox] = inboxes;
    const waiting = [1, 1, 1, 2, 3, 4].map((n) => inbox.receive(message('a', n)));
    await expect.poll(() => hung).toHaveLength(1);
    expect(await inbox.receive(message('b', 1))).toBe('applied');
    over.resolve();
    await Promise.all(waiting);
    expect(await applied()).toEqual(['a1', 'b1', 'a2', 'a3', 'a4']);
  });

  test("has its subject's later events stored and acknowledged, in any process, and then applied in order", async () => {
    const { inboxes, hung, over, applied } = await hanging(new Set('a'), { timeoutMs: 10_000 });
    const first = inboxes[0].receive(message('a', 1));
    await expect.poll(() => hung).toHaveLength(1);
    const later = inboxes.map((inbox, index) => inbox.receive(message('a', 3 - index)));
    expect([await Promise.all(later), hung[0].signal.aborted]).toEqual([['waiting', 'waiting'], false]);
    over.resolve();
    await first;
    await expect.poll(applied).toEqual(['a1', 'a2', 'a3']);
  });

  test('in an inbox that joins midway is stored too, ahead of the later events of its subject', async () => {
    const options = { timeoutMs: 10_000, joinMidway: true };
    const { db, inboxes, hung, over, applied } = await hanging(new Set('a'), options);
    const [first, ...later] = [1, 2, 3].map((n) => inboxes[0].receive(message('a', n)));
    expect([await Promise.all(later), hung[0].signal.aborted]).toEqual([['waiting', 'waiting'], false]);
    expect((await backlog(db))[1].waiting).toBe(3);
    over.resolve();
    expect(await first).toBe('applied');
    await expect.poll(applied).toEqual(['a1', 'a2', 'a3']);
  });

  test("in another process is waited for no longer than the database's deadline allows", async () => {
    const { url, inbox, inboxes, hung } = await hanging(new Set('a'), { timeoutMs: 3_600_000 });
    void inboxes[0].receive(message('a', 1));
    await expect.poll(() => hung).toHaveLength(1);
    const db = createDatabase({ connectionString: url, deadlineMs: 2000, connectionTimeoutMillis: 60_000 });
    const other = inbox({ db, timeoutMs: 3_600_000 });
    expect(await other.receive(message('a', 2))).toBe('waiting');
    await other.stop().then(() => db.destroy());
  });

  test('is given up at its deadline, rolled back, cut off from the database, and tried again', async () => {
    const [sick, errors] = [new Set('abcdefg'), []];
    const onError = ({ message }) => errors.push(message);
    const { inboxes, hung, applied } = await hanging(sick, { timeoutMs: 500, onError });
    const receipts = await Promise.all([...sick].map((subject) => inboxes[0].receive(message(subject, 1))));
    expect([new Set(receipts), await applied()]).toEqual([new Set(['waiting']), []]);
    expect([errors[0], hung[0].signal.aborted]).toEqual([expect.stringContaining('timeoutMs of 500'), true]);
    await expect(sql`select`.execute(hung[0].transaction)).rejects.toThrow('rolled back');
    sick.clear();
    await expect.poll(async () => (await applied()).sort()).toEqual([...'abcdefg'].map((each) => `${each}1`));
  });

  test('on a retry, holds up neither other retries nor `stop`', async () => {
    const { db, inbox, note, applied } = await bed();
    const hung = deferred();
    const stuck = inbox({
      timeoutMs: 3_600_000,
      handle: (event, transaction) =>
        event.id === 'a2' ? new Promise(() => hung.resolve()) : note(transaction, event),
    });
    await receiveAll(stuck, message('b', 3), message('b', 2), message('a', 2), message('a', 1));
    await hung.promise;
    await stuck.receive(message('b', 1));
    await expect.poll(applied).toEqual(['a1', 'b1', 'b2', 'b3']);
    await stuck.stop();
    expect(
      await db.selectFrom('saga_chaos.inbox_waiting').select('error').where('id', '=', 'a2').execute(),
    ).toEqual([{ error: 'The inbox was stopped' }]);
  });
});

test.each([
  ['numbers', () => {}],
  ['stamps', (n) => ({ subjectstamp: `${n}`, previousstamp: `${n - 1}` })],
])('catching up after a gap reads a few rows for each event, by %s', async (_, more) => {
  const { url, db, inbox, applied } = await bed();
  const EVENTS = 300;
  const own = createDatabase({ connectionString: url, deadlineMs: 60_000, application_name: 'counted' });
  const consumer = inbox({ db: own, intervalMs: 1000 });
  for (let n = EVENTS; n > 0; n--) await consumer.receive(message('a', n, more(n)));
  await expect.poll(applied).toHaveLength(EVENTS);
  await consumer.stop();
  // A session reports its statistics as it ends.
  await own.destroy();
  const count = async (query) => Number((await query.execute(db)).rows[0].count);
  await expect
    .poll(() => count(sql`select count(*) from pg_stat_activity where application_name = 'counted'`))
    .toBe(0);
  const read = await count(sql`
    select sum(seq_tup_read + (select sum(idx_tup_read) from pg_stat_user_indexes i where i.relid = t.relid)) as count
    from pg_stat_user_tables t where relname in ('inbox', 'inbox_waiting')`);
  expect(read).toBeGreaterThan(EVENTS);
  expect(read).toBeLessThan(30 * EVENTS);
});

describe('applied ids', () => {
  const unordered = message('x', 1, { subject: undefined, subjectsequence: undefined });
  const ids = async (db) =>
    (await db.selectFrom('saga_chaos.inbox').select('id').orderBy('id').execute()).map(({ id }) => id);
  async function aged(options) {
    const { db, inbox, applied } = await bed();
    const earlier = [inbox(), inbox({ consumer: 'other' })];
    await receiveAll(earlier[0], message('a', 1), message('a', 2), unordered);
    await earlier[1].receive(message('o', 1));
    for (const each of earlier) await each.stop();
    await sql`update saga_chaos.inbox set applied_at = now() - '31 days'::interval where id <> 'a2'`.execute(
      db,
    );
    return { db, applied, pruning: inbox(options) };
  }

  test('are pruned after 30 days if their events are numbered, and a late copy is still a duplicate', async () => {
    const { db, pruning, applied } = await aged();
    await expect.poll(() => ids(db)).toEqual(['a2', 'o1', 'x1']);
    const old = message('a', 1, { time: '2020-01-01T00:00:00Z' });
    expect(await receiveAll(pruning, old, unordered)).toEqual(['duplicate', 'duplicate']);
    expect(await applied()).toHaveLength(4);
  });

  test("that are gone do not hide a restored producer's new event", async () => {
    const { db, pruning } = await aged();
    await expect.poll(() => ids(db)).not.toContain('a1');
    const time = new Date(Date.now() + 1000).toISOString();
    expect(
      await receiveAll(pruning, message('a', 1, { id: 'new', time }), message('a', 2, { id: 'newer' })),
    ).toEqual(['applied', 'applied']);
  });

  test('that go while such an event is on its way do not hide it either', async () => {
    const time = new Date(Date.now() - 20 * 86_400_000).toISOString();
    const { db, pruning } = await aged();
    await expect.poll(() => ids(db)).not.toContain('a1');
    const aheadOfOurClock = new Date(Date.now() - 31 * 86_400_000 + 600_000).toISOString();
    expect(
      await receiveAll(
        pruning,
        message('a', 1, { time: aheadOfOurClock }),
        message('a', 1, { id: 'new', time }),
      ),
    ).toEqual(['duplicate', 'applied']);
  });

  test('of other events are pruned only on request', async () => {
    const { db } = await aged({ keepMs: Infinity, keepUnorderedMs: 86_400_000 });
    await expect.poll(() => ids(db)).toEqual(['a1', 'a2', 'o1']);
    expect(() => startInbox({ db, keepMs: -1 })).toThrow('keepMs');
  });
});

describe('the cache', () => {
  test('needs a URL', async () => {
    const { inbox } = await bed();
    expect(() => inbox({ cache: { url: 'localhost:6379' } })).toThrow('redis or rediss URL');
  });

  test('spares Postgres a duplicate, and its expiry, loss or silence causes none', async () => {
    const { url, inbox, applied, proxied } = await bed();
    const redisUrl = await startRedis(host);
    const redis = await createClient({ url: redisUrl }).connect();
    onTestFinished(() => redis.destroy());
    const [cache, postgres] = [await proxied(redisUrl), await proxied(url)];
    const db = createDatabase({ connectionString: postgres.url, deadlineMs: 60_000 });
    onTestFinished(() => db.destroy());
    const cached = inbox({ db, cache: { url: cache.url, ttlMs: 600_000 } });
    const again = () => cached.receive(message('a', 1));

    expect(await cached.receive(message('b', 1, { data: {} }))).toBe('dead-letter');
    await expect.poll(() => again().then(() => redis.dbSize())).toBe(1);
    const [key] = await redis.keys('*');
    expect([key, (await redis.pTTL(key)) > 0]).toEqual([expect.stringContaining('a1'), true]);

    await postgres.link.disable();
    await expect.poll(() => again().catch(String)).toBe('duplicate');
    await postgres.link.enable();

    await redis.pExpire(key, 0);
    expect(await again()).toBe('duplicate');
    await cache.link.addToxic('downstream', HALF_OPEN);
    expect(await again()).toBe('duplicate');
    await cache.link.disable();
    expect([await again(), await cached.receive(message('a', 2))]).toEqual(['duplicate', 'applied']);
    expect(await applied()).toEqual(['a1', 'a2']);
  });
});
