import { HTTP } from 'cloudevents';
import { text } from 'node:stream/consumers';
import { sql } from 'kysely';
import pg from 'pg';
import {
  addToOutbox,
  backlog,
  discard,
  httpPublisher,
  listDeadLetters,
  redrive,
  refusal,
} from 'saga-chaos/activity';
import { describe, expect, onTestFinished, test } from 'vitest';
import { RelaySession } from '../../dist/activities/outbox/relay-session.js';
import { NOTHING } from '../../dist/activities/outbox/slots.js';
import { deferred } from '../../dist/chaos/core/wait.js';
import { eventBeds, HALF_OPEN, recording } from '../support/event-bed.ts';
import { listen } from '../support/listen.ts';
import { serverHost } from '../support/servers.ts';

const bed = eventBeds(serverHost(), { ownServer: true });
const EVENT = { source: 'test', type: 'counted', subject: 'a', data: { n: 1 } };
const CAUSE = { key: 'step' };
const waiting = async (db) => (await backlog(db))[0].waiting;
const drained = (db) => expect.poll(() => waiting(db)).toBe(0);
const inTransaction = (db, cause, event) =>
  db.transaction().execute((each) => addToOutbox(each, cause, event));

async function connect(url) {
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());
  return client;
}

describe('adding an event', () => {
  test('joins a pg transaction, and a retry or a rollback leaves no gap in the numbers', async () => {
    const { db, url, relay } = await bed();
    const client = await connect(url);
    for (const [key, ending] of [
      ['one', 'commit'],
      ['one', 'commit'],
      ['never', 'rollback'],
      ['two', 'commit'],
    ]) {
      await client.query('begin');
      await addToOutbox(client, { key }, EVENT);
      await client.query(ending);
    }
    const seen = [];
    relay(recording((_, event) => seen.push([event.causalchain, event.subjectsequence])));
    await drained(db);
    expect(seen).toEqual([
      ['one', 1],
      ['two', 2],
    ]);
  });

  test('again is refused if its data differs in more than the order of its keys', async () => {
    const { db } = await bed();
    const add = (data) => inTransaction(db, CAUSE, { ...EVENT, data });
    const id = await add({ n: 1, text: '\0', at: new Date(0) });
    expect(await add({ at: new Date(0), text: '\0', n: 1, none: undefined })).toBe(id);
    await expect(add({ n: 2, text: '\0', at: new Date(0) })).rejects.toMatchObject({
      message: expect.stringContaining('with other data'),
      nonRetryable: true,
    });
    expect(await waiting(db)).toBe(1);
  });

  test('notifies from one transaction at a time, and the relay finds the others', async () => {
    const { db, url, add, relay } = await bed();
    const to = recording();
    relay(to, { intervalMs: 3_600_000 });
    await add('x1');
    await drained(db);
    const [listener, ...clients] = await Promise.all([0, 1, 2, 3].map(() => connect(url)));
    const heard = [];
    await listener
      .on('notification', ({ channel }) => heard.push(channel))
      .query('listen saga_chaos_outbox; listen last');
    // This brings each as far as its commit.
    for (const [index, client] of clients.entries()) {
      await client.query('begin; set constraints all immediate');
      await addToOutbox(client, CAUSE, { ...EVENT, subject: 'abc'[index] });
    }
    for (const [index, client] of clients.entries()) {
      await client.query('commit');
      await expect.poll(() => waiting(db)).toBe(0);
      expect(to.sent.at(-1)).toBe(`${'abc'[index]}1`);
    }
    await listener.query('notify last');
    await expect.poll(() => heard).toEqual(['saga_chaos_outbox', 'last']);
  });

  test('is refused outside a transaction', async () => {
    const { db, url } = await bed();
    for (const not of [db, new pg.Pool({ connectionString: url }), await connect(url)])
      await expect(addToOutbox(not, CAUSE, EVENT)).rejects.toThrow('needs the open transaction');
  });

  test.each([
    [CAUSE, { subject: 'a\0' }, /NUL[^]*subject/],
    [CAUSE, { subject: undefined }, 'subject'],
    [CAUSE, { source: 'é'.repeat(128) }, '255 bytes'],
    [CAUSE, { data: 'x'.repeat(1_000_000) }, 'over 1 MB'],
    [{}, {}, 'no cause'],
    [{ ...CAUSE, budget: { hops: 0 } }, {}, 'hops is spent'],
  ])('is refused for good if it is not valid (%#)', async (cause, change, why) => {
    const adding = addToOutbox({ query: () => expect.unreachable() }, cause, { ...EVENT, ...change });
    await expect(adding).rejects.toThrow(why);
    await expect(adding).rejects.toHaveProperty('nonRetryable', true);
  });

  test('twice in one transaction needs names, since the second would be taken for a retry', async () => {
    const { db } = await bed();
    const both = (...names) =>
      db.transaction().execute(async (transaction) => {
        for (const name of names) await addToOutbox(transaction, CAUSE, { ...EVENT, name });
      });
    await expect(both(undefined, undefined)).rejects.toThrow('Give each a name');
    await both('first', 'second');
    expect(await waiting(db)).toBe(2);
  });
});

describe('the relay', () => {
  test('posts what the CloudEvents SDK accepts, with its chain, its budget and its text', async () => {
    const { db, relay } = await bed();
    const arrived = deferred();
    const { server, url } = await listen({}, async (request, response) => {
      arrived.resolve(HTTP.toEvent({ headers: request.headers, body: await text(request) }));
      response.end();
    });
    onTestFinished(() => server.close().closeAllConnections());
    const data = { text: "'; \0 \ud800 é" };
    const cause = { key: 'k', chain: ['root', 'parent'], budget: { hops: 3, tokens: 500 } };
    const id = await inTransaction(db, cause, { ...EVENT, data });
    relay(url);

    const event = await arrived.promise;
    expect(event.validate()).toBe(true);
    expect(event).toMatchObject({ id, data, causalchain: 'root,parent', budgethops: 2, budgettokens: 500 });
  });

  test.each([
    [400, true],
    [422, true],
    [404, false],
    [429, false],
    [503, false],
  ])('takes the status %i for a definite rejection: %s', async (status, final) => {
    const { server, url } = await listen({}, (_, response) => response.writeHead(status).end('why'));
    onTestFinished(() => server.close().closeAllConnections());
    const error = await httpPublisher(url)
      .publish(EVENT)
      .catch((thrown) => thrown);
    expect([error.message, error.nonRetryable ?? false]).toEqual([
      `The consumer answered ${status}: why`,
      final,
    ]);
  });

  test('retries a failing subject without limit, holds back only its events, and reports their age', async () => {
    const { db, add, relay } = await bed();
    await add(...Array.from({ length: 300 }, (_, index) => `a${index + 1}`), 'b1', 'b2');
    await sql`update saga_chaos.outbox set added_at = now() - '1 hour'::interval`.execute(db);
    let down = true;
    const to = recording((name) => name[0] === 'a' && down && Promise.reject(new Error('down')));
    relay(to, { retryDelayMs: 1 });

    await expect.poll(() => to.sent.length).toBeGreaterThan(10);
    await expect.poll(() => waiting(db)).toBe(300);
    expect(new Set(to.sent)).toEqual(new Set(['a1', 'b1', 'b2']));
    const [{ deadLetters, oldestMs }] = await backlog(db);
    expect([deadLetters, oldestMs >= 3_600_000]).toEqual([0, true]);
    down = false;
    await drained(db);
    expect([...new Set(to.sent)].filter((name) => name[0] === 'a')).toEqual(
      Array.from({ length: 300 }, (_, index) => `a${index + 1}`),
    );
  });

  test('keeps half of its slots from retries that hang', async () => {
    const { db, add, relay } = await bed();
    await add(...[...'abcdefghijkl'].map((subject) => `${subject}1`));
    await sql`update saga_chaos.outbox_queue set attempts = 1`.execute(db);
    const over = deferred();
    const to = recording((name) => name < 'x' && over.promise);
    relay(to, { concurrency: 8, timeoutMs: 600_000 });
    onTestFinished(over.resolve);
    await expect.poll(() => to.sent).toHaveLength(4);
    await add('x1', 'y1', 'x2');
    await expect.poll(() => waiting(db)).toBe(12);
    expect(to.sent.slice(4).sort()).toEqual(['x1', 'x2', 'y1']);
  });

  const addSubjects = (db, count) =>
    db.transaction().execute(async (transaction) => {
      for (let n = 0; n < count; n++)
        await addToOutbox(transaction, CAUSE, { ...EVENT, subject: `sick${n}-` });
    });

  test('lets a new event pass a backlog that hangs, before any of it has failed', async () => {
    const { db, add, relay } = await bed();
    await addSubjects(db, 50);
    await sql`update saga_chaos.outbox_queue set due_at = now() - '1 hour'::interval`.execute(db);
    const over = deferred();
    const to = recording((name) => name !== 'x1' && over.promise);
    relay(to, { concurrency: 20, timeoutMs: 600_000 });
    onTestFinished(over.resolve);
    await expect.poll(() => to.sent).toHaveLength(19);
    await add('x1');
    await expect.poll(() => to.sent.slice(19)).toEqual(['x1']);
  });

  test('lets a new event pass a backlog whose first tries time out', async () => {
    const { db, add, relay } = await bed();
    await addSubjects(db, 200);
    await sql`update saga_chaos.outbox_queue set due_at = now() - '1 hour'::interval`.execute(db);
    const to = recording((name) => name !== 'x1' && new Promise(() => {}));
    relay(to, { concurrency: 4, timeoutMs: 1000 });
    await expect.poll(() => to.sent.length).toBeGreaterThan(4);
    await add('x1');
    await expect.poll(() => to.sent).toContain('x1');
    expect(to.sent.indexOf('x1')).toBeLessThan(200);
  });

  test('keeps to its concurrency when a quick receiver stalls, and gives back what it had read ahead', async () => {
    const { db, relay } = await bed();
    await addSubjects(db, 60);
    const over = deferred();
    const to = recording(() => to.sent.length > 20 && over.promise);
    const running = relay(to, { concurrency: 4, timeoutMs: 600_000 });
    await expect.poll(() => to.sent).toHaveLength(24);
    const stopped = running.stop();
    over.resolve();
    await stopped;
    const leased = db.selectFrom('saga_chaos.outbox_queue').select('stream').where('lease', 'is not', null);
    expect([to.sent.length, await waiting(db), await leased.execute()]).toEqual([24, 36, []]);
  });

  test('reads a few pages for a lease, however long the backlog of first tries and of retries', async () => {
    const { db } = await bed();
    await sql`insert into saga_chaos.outbox_queue (stream, sequence, position, attempts, due_at)
      select n, 1, n, n % 2, now() - n * '1 s'::interval from generate_series(60, 60000) as n`.execute(db);
    const lease = sql`explain (analyze, buffers, format json)
      select * from saga_chaos.relay_lease('{}', '{}', '{}', '{}', '{}', '{}', 1, 1, 1, 5000, 16, 60000)`;
    // A session's first call also reads the catalog.
    const { rows } = await db
      .connection()
      .execute((own) => lease.execute(own).then(() => lease.execute(own)));
    const [{ Plan }] = rows[0]['QUERY PLAN'];
    expect(Plan['Actual Rows']).toBe(1);
    expect(Plan['Shared Hit Blocks'] + Plan['Shared Read Blocks']).toBeLessThan(50);
  });

  test.each([1, 4])(
    'rests its backlog after %i failures in a row, and still sends a new event',
    async (concurrency) => {
      const { db, add, relay } = await bed();
      await add(...[...'abcdefghijklmnopqrst'].map((subject) => `${subject}1`));
      await sql`update saga_chaos.outbox_queue set due_at = now() - '1 hour'::interval`.execute(db);
      const to = recording(() => Promise.reject(new Error('down')));
      relay(to, { concurrency, intervalMs: 3_600_000 });
      await expect.poll(() => to.sent).toHaveLength(concurrency);
      await add('x1');
      await expect.poll(() => to.sent.slice(concurrency)).toEqual(['x1']);
    },
  );

  test('goes back to its backlog, although new subjects keep failing', async () => {
    const { db, add, relay } = await bed();
    await add(...[...'abcdefgh'].map((subject) => `${subject}1`));
    await sql`update saga_chaos.outbox_queue set due_at = now() - '1 hour'::interval`.execute(db);
    const [delivered, sick] = [[], new Set()];
    const addSick = () => add(`${String.fromCodePoint(0x4e00 + sick.size)}1`);
    // The outage ends at the third sick subject. Each of those brings the next.
    const to = recording(async (name) => {
      const healthy = /^[a-h]/.test(name);
      if (healthy && sick.size >= 3) return delivered.push(name);
      if (!healthy && !sick.has(name) && delivered.length === 0) await (sick.add(name), addSick());
      throw new Error('down');
    });
    relay(to, { concurrency: 4, intervalMs: 500 });
    await expect.poll(() => to.sent.length).toBeGreaterThanOrEqual(4);
    await addSick();
    await expect.poll(() => delivered).toHaveLength(8);
  });

  test('three of them beside live producers deliver each event once, in order', async () => {
    const { db, add, relay } = await bed();
    const to = recording(() => new Promise(setImmediate));
    for (const concurrency of [1, 2, 50]) relay(to, { concurrency });
    const expected = (subject) => Array.from({ length: 60 }, (_, index) => `${subject}${index + 1}`);
    await Promise.all(
      [...'abcdef'].map(async (subject) => {
        for (const name of expected(subject)) await add(name);
      }),
    );
    await drained(db);
    for (const subject of 'abcdef')
      expect(to.sent.filter(([first]) => first === subject)).toEqual(expected(subject));
  });

  test('wakes on NOTIFY, and delivers a transaction that commits after a later one', async () => {
    const { url, db, add, relay } = await bed();
    const late = await connect(url);
    await late.query('begin');
    await addToOutbox(late, CAUSE, EVENT);
    const to = recording();
    relay(to, { intervalMs: 3_600_000 });
    await add('b1');
    await expect.poll(() => to.sent).toEqual(['b1']);
    await drained(db);
    await late.query('commit');
    await expect.poll(() => to.sent).toEqual(['b1', 'a1']);
  });

  test('replaces a connection that has gone half-open', async () => {
    const { url, db, add, relay, proxied } = await bed();
    const { link, url: connectionString } = await proxied(url);
    const [to, failed] = [recording(), deferred()];
    relay(to, {
      database: { connectionString, query_timeout: 1000 },
      timeoutMs: 1000,
      onError: failed.resolve,
    });
    await add('a1');
    await drained(db);
    const heal = await link.addToxic('downstream', HALF_OPEN);
    await add('a2');
    await failed.promise;
    await heal();
    await drained(db);
    expect(to.sent.at(-1)).toBe('a2');
  });

  test('fetches a backlog of large events a few at a time', async () => {
    const { url, db, relay } = await bed();
    const names = [...'abcdef'].flatMap((subject) => [`${subject}1`, `${subject}2`]);
    for (const key of names) {
      const event = { ...EVENT, subject: key[0], data: { n: Number(key[1]), pad: 'x'.repeat(900_000) } };
      await db.transaction().execute((transaction) => addToOutbox(transaction, { key }, event));
    }
    const session = new RelaySession({ connectionString: url, query_timeout: 60_000 }, () => {});
    const { runs } = await session.exchange([], { ...NOTHING, oldest: 100 }, 1);
    session.close();
    expect(runs.map(({ entries }) => entries.length).sort()).toEqual([0, 1, 1, 1, 1, 1]);

    const to = recording();
    relay(to);
    await drained(db);
    expect(to.sent.sort((a, b) => a[0].localeCompare(b[0]))).toEqual(names);
  });

  test('gives up on a publisher that never answers, and tells it so', async () => {
    const { db, add, relay } = await bed();
    await add('a1');
    const signals = [];
    relay(
      recording((_, __, signal) => signals.push(signal) === 1 && new Promise(() => {})),
      { timeoutMs: 500 },
    );
    await drained(db);
    expect(signals[0].aborted).toBe(true);
  });

  test('that reports after its lease has passed to another changes nothing', async () => {
    const { db, add, relay } = await bed();
    await add('a1', 'a2');
    const [wake, finish] = [deferred(), deferred()];
    const stale = recording(() => wake.promise.then(() => Promise.reject(refusal('too late'))));
    const first = relay(stale, { concurrency: 1 });
    await expect.poll(() => stale.sent).toEqual(['a1']);

    await sql`update saga_chaos.outbox_queue set due_at = now() where sequence = 1`.execute(db);
    const successor = recording(() => finish.promise);
    relay(successor);
    await expect.poll(() => successor.sent).toEqual(['a1']);
    wake.resolve();
    await first.stop();
    expect(await listDeadLetters(db)).toEqual([]);
    finish.resolve();
    await drained(db);
    expect(successor.sent).toEqual(['a1', 'a2']);
  });

  test('parks a rejected event with its subject, until it is redriven or discarded', async () => {
    const { db, add, relay } = await bed();
    const [a1, , b1] = await add('a1', 'a2', 'b1', 'b2', 'c1');
    const rejected = new Set(['a1', 'b1']);
    const to = recording((name) => rejected.has(name) && Promise.reject(refusal('no\0')));
    relay(to);
    await expect.poll(async () => (await backlog(db))[0]).toMatchObject({ waiting: 4, deadLetters: 2 });
    expect(await listDeadLetters(db, { subject: 'a' })).toMatchObject([
      { id: a1, consumer: null, error: 'no\uFFFD', behind: 1 },
    ]);

    rejected.delete('a1');
    to.sent.length = 0;
    expect(await redrive(db, { subject: 'a' })).toEqual([a1]);
    await expect.poll(() => waiting(db)).toBe(2);
    expect(await discard(db, { ids: [b1] })).toEqual([b1]);
    await drained(db);
    expect(to.sent).toEqual(['a1', 'a2', 'b saga-chaos.discarded', 'b2']);
  });

  test('prunes what is delivered and old, and nothing else', async () => {
    const { db, add, relay } = await bed();
    const [, undelivered, young] = await add('a1', 'b1', 'c1');
    await sql`update saga_chaos.outbox set added_at = case when id = ${young} then now() + '1 hour' else now() end`.execute(
      db,
    );
    relay(
      recording((name) => name === 'b1' && Promise.reject(new Error('down'))),
      { keepMs: 50 },
    );
    const kept = async () =>
      (await db.selectFrom('saga_chaos.outbox').select('id').orderBy('position').execute()).map(
        ({ id }) => id,
      );
    await expect.poll(kept).toEqual([undelivered, young]);
  });

  test('names an isolation level that it cannot work under', async () => {
    const { url, relay } = await bed();
    const failed = deferred();
    const database = { connectionString: url, options: '-c default_transaction_isolation=serializable' };
    relay(recording(), { database, onError: failed.resolve });
    expect((await failed.promise).message).toContain("'read committed'");
  });
});
