import { randomUUID } from 'node:crypto';
import { KinesisClient } from '@aws-sdk/client-kinesis';
import { CamelCasePlugin, ParseJSONResultsPlugin, sql } from 'kysely';
import pg from 'pg';
import {
  backlog,
  createDatabase,
  kinesisPublisher,
  migrateKinesis,
  startKinesisConsumer,
} from 'saga-chaos/activity';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { deferred } from '../../dist/chaos/core/wait.js';
import { callKinesis } from '../../dist/chaos/network/call-kinesis.js';
import { listen } from '../../dist/chaos/network/listen.js';
import { untouched } from '../../dist/chaos/protocols/delivery.js';
import { kinesisInterceptor } from '../../dist/chaos/protocols/kinesis/interceptor.js';
import { Partitions } from '../../dist/chaos/protocols/log/partitions.js';
import { startBroker } from '../../dist/chaos/run/start-broker.js';
import { startKinesis } from '../../dist/chaos/servers/kinesis.js';
import { kinesisAt } from '../../dist/suites/shop/kinesis-client.js';
import { arrivals, numbered } from '../support/arrivals.ts';
import { BRISK, eventBeds, HALF_OPEN, message, stopping } from '../support/event-bed.ts';
import { serverHost } from '../support/servers.ts';

const host = serverHost();
const bed = eventBeds(host);
let url, kinesis;
beforeAll(async () => void (kinesis = kinesisAt((url = await startKinesis(host, {})))));

const SUBJECTS = 'abcdefgh';
const named = (name) => Object.assign(new Error(name), { name });

/** The real client, with some of its calls replaced. */
const except = (calls) => Object.assign(Object.create(kinesis), calls);

/** A database and a new stream. */
async function streamWith(ShardCount) {
  const [own, stream] = [await bed(), randomUUID()];
  const { db } = own;
  await migrateKinesis(db);
  async function change(operation, input) {
    await kinesis[operation]({ StreamName: stream, ...input });
    const status = async () =>
      (await kinesis.describeStreamSummary({ StreamName: stream })).StreamDescriptionSummary.StreamStatus;
    await expect
      .poll(() => status().catch(() => 'gone'))
      .toBe(operation === 'deleteStream' ? 'gone' : 'ACTIVE');
  }
  await change('createStream', { ShardCount });
  return {
    ...{ ...own, stream, change },
    publish: (more, options) => own.relay(kinesisPublisher({ kinesis, stream, ...more }), options),
    consumer: (inbox, more) =>
      stopping(startKinesisConsumer({ kinesis, stream, db, consumer: 'test', inbox, ...BRISK, ...more })),
    sent: (...names) =>
      own.add(...names).then(() => expect.poll(async () => (await backlog(db))[0].waiting).toBe(0)),
  };
}

async function intercepted(handlers, onConnection = () => {}) {
  const server = kinesisInterceptor(
    url,
    { publish: untouched, deliver: untouched, ...handlers },
    new Partitions(),
  );
  server.on('connection', onConnection);
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(await listen(server)).port}`;
}

test('bad options are refused', () => {
  const bare = new KinesisClient({
    endpoint: url,
    region: 'us-east-1',
    credentials: kinesis.config.credentials,
  });
  expect(() => kinesisPublisher({ kinesis: bare })).toThrow('not a KinesisClient');
  expect(() => kinesisPublisher({ kinesis, stream: 'arn:aws:kinesis:x' })).toThrow('stream: expected a name');
  expect(() => startKinesisConsumer({ kinesis })).toThrow('consumer: expected a name');
  expect(() => startKinesisConsumer({ kinesis, consumer: 'c', leaseMs: 0 })).toThrow('leaseMs');
});

test("a suite's processes get the emulator's address and credentials, so that they look for none", async () => {
  const { url: own, env } = await startBroker(host, { kinesis: { orders: 3 } });
  expect(env).toEqual({
    AWS_ENDPOINT_URL_KINESIS: own,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: 'made-up',
    AWS_SECRET_ACCESS_KEY: 'made-up',
    AWS_EC2_METADATA_DISABLED: 'true',
  });
  expect((await kinesisAt(own).listShards({ StreamName: 'orders' })).Shards).toHaveLength(3);
});

test('two processes share the shards and read nothing twice, and the next goes on from their place', async () => {
  const { publish, consumer, sent } = await streamWith(4);
  const [seen, next, other] = [arrivals(), arrivals(), arrivals()];
  const patient = { leaseMs: 600_000, concurrency: 1 };
  publish();
  const readers = [consumer(seen, patient), consumer(seen, patient)];
  await sent(...numbered(SUBJECTS, 1, 5));
  await expect.poll(() => seen.names.length).toBe(40);
  await Promise.all(readers.map((each) => each.stop()));
  for (const subject of SUBJECTS) expect(seen.of(subject)).toEqual(numbered(subject, 1, 5));

  consumer(next);
  consumer(other, { consumer: 'other' });
  await sent('a6');
  await expect.poll(() => [next.names, new Set(other.names).size]).toEqual([['a6'], 41]);
});

test('a put that is throttled, or whose reply is lost, holds back its own subject alone', async () => {
  const { db, add, publish, consumer, inbox, applied } = await streamWith(1);
  const puts = [];
  let failing = true;
  async function putRecord(input, options) {
    const { subject, data } = JSON.parse(input.Data);
    const name = subject + data.n;
    if (failing && name === 'a2') throw named('ProvisionedThroughputExceededException');
    const output = await kinesis.putRecord(input, options);
    puts.push({ name, after: input.SequenceNumberForOrdering, number: output.SequenceNumber });
    if (failing && name === 'b2') throw named('TimeoutError');
    return output;
  }
  await add(...numbered('abc', 1, 3));
  publish({ kinesis: except({ putRecord }) });
  consumer(inbox());
  await expect.poll(async () => (await applied()).sort()).toEqual(['a1', 'b1', 'b2', 'c1', 'c2', 'c3']);
  await expect.poll(async () => (await backlog(db))[0]).toMatchObject({ waiting: 4, deadLetters: 0 });

  failing = false;
  await expect
    .poll(async () => (await applied()).toSorted((x, y) => x[0].localeCompare(y[0])))
    .toEqual(numbered('abc', 1, 3).sort());
  const [c1, c2, c3] = puts.filter(({ name }) => name[0] === 'c');
  expect([c1.after, c2.after, c3.after]).toEqual([undefined, c1.number, c2.number]);
});

test('after a split and a merge, a shard is not read before its parents are finished', async () => {
  const { db, change, publish, consumer, sent } = await streamWith(1);
  publish();
  await sent(...numbered(SUBJECTS, 1, 2));
  await change('splitShard', {
    ShardToSplit: 'shardId-000000000000',
    NewStartingHashKey: String(2n ** 127n),
  });
  await sent(...numbered(SUBJECTS, 3, 4));
  await change('mergeShards', {
    ShardToMerge: 'shardId-000000000001',
    AdjacentShardToMerge: 'shardId-000000000002',
  });
  await sent(...numbered(SUBJECTS, 5, 6));

  // Each subject's last event in each parent fails a few times, which gives the children time to overtake.
  const tries = {};
  const seen = arrivals(
    (name) =>
      /[ab][24]/.test(name) &&
      (tries[name] = (tries[name] ?? 0) + 1) < 4 &&
      Promise.reject(new Error('no database')),
  );
  consumer(seen);
  await expect.poll(() => new Set(seen.names).size).toBe(48);
  for (const subject of SUBJECTS) expect(seen.of(subject)).toEqual(numbered(subject, 1, 6));
  const { rows } = await sql`select finished from saga_chaos_kinesis.shards order by shard`.execute(db);
  expect(rows.map(({ finished }) => finished)).toEqual([true, true, true, false]);

  // A split while it runs.
  await change('splitShard', {
    ShardToSplit: 'shardId-000000000003',
    NewStartingHashKey: String(2n ** 127n),
  });
  await sent(...numbered(SUBJECTS, 7, 7));
  await expect.poll(() => new Set(seen.names).size).toBe(56);
});

test('a shard whose reader hangs is taken over, and that reader cannot move its place back', async () => {
  const { db, publish, consumer, sent } = await streamWith(1);
  const [reached, woken, seen] = [deferred(), deferred(), arrivals()];
  const place = async () => (await sql`select checkpoint from saga_chaos_kinesis.shards`.execute(db)).rows;
  publish();
  await sent('a1', 'a2');
  const hung = consumer(
    { receive: () => (reached.resolve(), woken.promise) },
    { leaseMs: 2000, concurrency: 1 },
  );
  await reached.promise;
  const next = consumer(seen);
  await expect.poll(() => seen.of('a')).toEqual(['a1', 'a2']);
  await next.stop();
  const before = await place();
  const stopped = hung.stop();
  woken.resolve();
  await stopped;
  expect(await place()).toEqual(before);
});

test('an iterator that has expired is replaced by one after the checkpoint', async () => {
  const { publish, consumer, sent } = await streamWith(1);
  const [seen, expired] = [arrivals(), new Set()];
  let expiring = false;
  function getRecords(input, options) {
    if (expiring && expired.size === 0) expired.add(input.ShardIterator);
    return expired.has(input.ShardIterator) && !getShardIterator.mock.calls[1]
      ? Promise.reject(named('ExpiredIteratorException'))
      : kinesis.getRecords(input, options);
  }
  const getShardIterator = vi.fn((...args) => kinesis.getShardIterator(...args));
  publish();
  consumer(seen, { kinesis: except({ getRecords, getShardIterator }), leaseMs: 600_000 });
  await sent('a1');
  await expect.poll(() => seen.names).toEqual(['a1']);
  expiring = true;
  await expect.poll(() => expired.size).toBe(1);
  await sent('a2');
  await expect.poll(() => seen.names).toEqual(['a1', 'a2']);
});

test('a missing stream is reported and makes no dead letter, and one that is made again is read from its start', async () => {
  const { db, add, change, publish, consumer, sent } = await streamWith(2);
  const [seen, errors] = [arrivals(), []];
  const onError = ({ message }) => errors.push(message);
  const said = (pattern) => expect.poll(() => errors.some((each) => pattern.test(each))).toBe(true);
  publish({}, { onError });
  const first = consumer(seen);
  await sent(...numbered(SUBJECTS, 1, 1));
  await expect.poll(() => new Set(seen.names).size).toBe(8);
  await first.stop();

  await change('deleteStream');
  await add('a2');
  consumer(seen, { onError });
  await said(/could not list the shards.*not found/);
  await said(/will be sent again.*not found/);
  expect((await backlog(db))[0].deadLetters).toBe(0);
  // The emulator's sequence numbers hold the second in which their shard was made.
  const second = Math.floor(Date.now() / 1000);
  await expect.poll(() => Math.floor(Date.now() / 1000)).toBeGreaterThan(second);
  await change('createStream', { ShardCount: 1 });
  await expect.poll(() => seen.of('a')).toEqual(['a1', 'a2']);
  await said(/shardId-000000000001 left the stream .* before it was read to its end/);
});

test('a list of shards that comes in pages is read whole', async () => {
  const { stream, publish, consumer, sent } = await streamWith(3);
  const seen = arrivals();
  async function listShards({ NextToken = '0' }) {
    const { Shards } = await kinesis.listShards({ StreamName: stream });
    const next = Number(NextToken) + 1;
    return { Shards: [Shards[NextToken]], NextToken: Shards[next] && String(next) };
  }
  publish();
  consumer(seen, { kinesis: except({ listShards }) });
  await sent(...numbered(SUBJECTS, 1, 1));
  await expect.poll(() => new Set(seen.names).size).toBe(8);
});

test('the publisher and the consumer keep their connections, and close them when they stop', async () => {
  const { publish, consumer, sent } = await streamWith(1);
  const [seen, sockets] = [arrivals(), []];
  const client = kinesisAt(await intercepted({}, (socket) => sockets.push(socket)));
  const loops = [publish({ kinesis: client })];
  await sent('a1');
  loops.push(consumer(seen, { kinesis: client, leaseMs: 600_000 }));
  await sent(...numbered(SUBJECTS, 2, 6));
  await expect.poll(() => seen.names.length).toBe(41);
  // The client's first call shows how it connects.
  expect(sockets.length).toBe(3);
  await Promise.all(loops.map((each) => each.stop()));
  await expect.poll(() => sockets.every(({ destroyed }) => destroyed)).toBe(true);
});

test('a connection that has gone silent is replaced', async () => {
  const { stream, proxied } = await streamWith(1);
  const sockets = [];
  const { link, url: behind } = await proxied(await intercepted({}, (socket) => sockets.push(socket)));
  const publisher = kinesisPublisher({ kinesis: kinesisAt(behind), stream });
  onTestFinished(() => publisher.close());
  const send = (n, signal = new AbortController().signal) =>
    publisher.publish(JSON.parse(message('a', n)), signal);
  for (const n of [1, 2]) await send(n);
  const heal = await link.addToxic('downstream', HALF_OPEN);
  await expect(send(3, AbortSignal.timeout(200))).rejects.toThrow('abort');
  const [before, again] = [sockets.length, send(3)];
  await expect.poll(() => sockets.length).toBeGreaterThan(before);
  await heal();
  await again;
});

test("the user's plugins and type parsers change nothing of the consumer's place", async () => {
  const { url: connectionString, publish, consumer, sent } = await streamWith(2);
  const { BOOL, INT8 } = pg.types.builtins;
  const types = {
    getTypeParser: (oid) => ([BOOL, INT8].includes(oid) ? (text) => ({ text }) : pg.types.getTypeParser(oid)),
  };
  const own = createDatabase({ connectionString, types });
  onTestFinished(() => own.destroy());
  const shouting = {
    transformQuery: ({ node }) => node,
    transformResult: async ({ result }) => ({ ...result, rows: result.rows.map((row) => ({ ROW: row })) }),
  };
  const db = [new CamelCasePlugin({ upperCase: true }), new ParseJSONResultsPlugin(), shouting].reduce(
    (each, plugin) => each.withPlugin(plugin),
    own,
  );
  const [seen, onError] = [arrivals(), vi.fn()];
  publish();
  consumer(seen, { db, onError, leaseMs: 600_000 });
  for (const n of [1, 2]) {
    await sent(...numbered(SUBJECTS, n, n));
    await expect.poll(() => onError.mock.calls[0] ?? seen.names.length).toBe(8 * n);
  }
});

describe('the interceptor', () => {
  test('loses, repeats and changes single records of one page, and takes the next read for the answer', async () => {
    const { publish, consumer, sent } = await streamWith(1);
    const [seen, given, answers] = [arrivals(), [], []];
    async function deliver(delivery) {
      const { n } = JSON.parse(delivery.body).data;
      if (given.push(n) === 2) return undefined;
      const bodies = { 3: [Buffer.from(message('a', 30))], 4: [undefined, undefined] }[n] ?? [undefined];
      const heard = await Promise.all(bodies.map((body) => delivery.forward(body)));
      answers.push(...heard);
      return heard[0];
    }
    publish();
    await sent(...numbered('a', 1, 5));
    consumer(seen, { kinesis: kinesisAt(await intercepted({ deliver })), leaseMs: 600_000 });
    await expect.poll(() => answers).toEqual(Array(6).fill({ result: 'accepted' }));
    expect(seen.names).toEqual(['a1', 'a2', 'a30', 'a4', 'a5', 'a4']);
    expect(given).toEqual([1, 2, 2, 3, 4, 5]);
  });

  test('takes PutRecords over HTTP/1.1, and stores none of them if one is lost', async () => {
    const { stream, consumer } = await streamWith(1);
    const [seen, lost] = [arrivals(), message('a', 2)];
    const at = await intercepted({
      publish: async (delivery) => (String(delivery.body) === lost ? undefined : delivery.forward()),
    });
    const put = (...numbers) =>
      callKinesis(at, 'PutRecords', {
        StreamName: stream,
        Records: numbers.map((n) => ({ PartitionKey: 'a', Data: btoa(message('a', n)) })),
      });
    await expect(put(1, 2)).rejects.toThrow();
    expect((await put(3, 4)).body).toMatchObject({ FailedRecordCount: 0 });
    consumer(seen);
    await expect.poll(() => seen.of('a')).toEqual(['a3', 'a4']);
  });
});
