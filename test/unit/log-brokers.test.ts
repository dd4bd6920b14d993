import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:http2';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { startKafkaConsumer } from 'saga-chaos/activity';
import { expect, onTestFinished, test, vi } from 'vitest';
import { deferred } from '../../dist/chaos/core/wait.js';
import { cleartextServer } from '../../dist/chaos/network/cleartext-server.js';
import { listen } from '../../dist/chaos/network/listen.js';
import { untouched } from '../../dist/chaos/protocols/delivery.js';
import { Reader, varint } from '../../dist/chaos/protocols/kafka/encoding.js';
import { Partitions } from '../../dist/chaos/protocols/log/partitions.js';
import { blindSpots } from '../../dist/chaos/run/coverage.js';
import { extend } from '../../dist/chaos/search/candidates.js';
import { downloadJars } from '../../dist/chaos/servers/maven-central.js';
import { suiteSchema } from '../../dist/chaos/suite/suite-schema.js';
import { loadClient } from '../../dist/suites/shop/load-client.js';
import { at, journal } from '../support/journals.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const records = (...positions) => positions.map((each) => ({ position: BigInt(each), body: String(each) }));

// The real client sizes its batches by the consumer's pace, so this one stands in for it.
test('in a Kafka batch, other keys pass a message that waits, but its own key and the offset do not', async () => {
  const [taken, resolved, running] = [[], [], deferred()];
  const nothing = async () => {};
  const client = {
    connect: nothing,
    subscribe: nothing,
    disconnect: nothing,
    run: running.resolve,
    _getInternalClient: () => ({ on() {}, consume() {} }),
  };
  const consumer = startKafkaConsumer({
    kafka: { producer: nothing, consumer: () => client },
    group: 'g',
    inbox: {
      receive: async (name) => (name === 'a2' ? Promise.reject(new Error('away')) : taken.push(name)),
    },
    onError() {},
  });
  const messages = ['a1', 'a2', 'a3', 'b1', 'b2'].map((value, offset) => ({ key: value[0], value, offset }));
  const { eachBatch } = await running.promise;
  const handled = eachBatch({ batch: { messages }, resolveOffset: (offset) => resolved.push(offset) });
  await expect.poll(() => taken).toContain('b2');
  await Promise.all([consumer.stop(), handled]);
  expect([taken, resolved]).toEqual([['a1', 'b1', 'b2'], [0]]);
});

test('a held record keeps back those behind it, and no other partition', async () => {
  const [log, released] = [new Partitions(), deferred()];
  const deliver = async (delivery) => (delivery.body === '2' && (await released.promise), delivery.forward());
  expect(await log.read('a', records(1, 2, 3), deliver)).toEqual(['1']);
  expect(await log.read('a', records(2, 3), deliver)).toEqual([]);
  expect(await log.read('b', records(7), deliver)).toEqual(['7']);
  released.resolve();
  expect(await log.read('a', records(2, 3), deliver)).toEqual(['2', '3']);
});

test('a record that is read again was not answered, and one that is acknowledged was', async () => {
  const [log, answers] = [new Partitions(), []];
  const deliver = async (delivery) => void answers.push([delivery.body, await delivery.forward()]);
  await log.read('a', records(1, 2), deliver);
  log.acknowledge({ partition: 'a', position: 1n });
  await log.read('a', records(2), deliver);
  expect(answers).toEqual([
    ['1', { result: 'accepted' }],
    ['2', undefined],
  ]);
});

test('a published record counts as consumed only once its own partition is acknowledged up to it', async () => {
  const [log, consumed] = [new Partitions(), vi.fn()];
  void log.accepted({ partition: 'a', position: 5n }).consumed.then(consumed);
  log.acknowledge({ partition: 'a', position: 4n });
  log.acknowledge({ partition: 'b', position: 9n });
  await log.read('a', records(5), untouched);
  expect(consumed).not.toHaveBeenCalled();
  log.acknowledge({ partition: 'a', position: 5n });
  await expect.poll(() => consumed).toHaveBeenCalled();
});

test.each([
  [undefined, ['request', 'request', 'reply']],
  [true, ['request', 'request']],
])('with log: %s, event-drop is planned on %s', (log, sides) => {
  const entries = [{ type: 'event', at: at('paid', 1, { event: 'deliver' }), log }];
  const faults = extend({ entries, steps: {}, plan: { faults: [] } }).map(({ plan }) => plan.faults[0]);
  expect(faults.flatMap(({ kind, side }) => (kind === 'event-drop' ? side : []))).toEqual(sides);
});

test.each([
  [{ rabbitmq: true }, undefined, [false, false]],
  [{ kafka: true }, true, [true, false]],
  [{ kinesis: { events: 1 } }, true, [true, true]],
])('with %o, the summary says what a log and an emulator leave out', (keys, log, said) => {
  const entries = [{ type: 'event', at: at('paid', 1, { event: 'deliver' }), log }];
  const notes = blindSpots({ definition: { steps: {}, ...keys } }, [
    journal({ entries, steps: {}, ledger: '' }),
  ]).join();
  expect(['acknowledge no single event', 'was an emulator'].map((each) => notes.includes(each))).toEqual(
    said,
  );
});

test.each([
  [0, '00'],
  [-1, '01'],
  [63, '7e'],
  [64, '8001'],
  [1_000_000, '80897a'],
])("Kafka's varint for %i is %s", (value, hex) => {
  expect([varint(value).toString('hex'), new Reader(Buffer.from(hex, 'hex')).varint()]).toEqual([hex, value]);
});

test.each([
  [{ kafka: true, rabbitmq: true }, 'only one of'],
  [{ kinesis: true }, '{ events: 2 }'],
  [{ kafka: true, rabbitmq: false }, undefined],
])('a suite with %o is refused for: %s', (keys, why) => {
  const suite = {
    workflowsPath: 'w',
    workflow: 'w',
    activities: {},
    input() {},
    steps: { a: null },
    ...keys,
  };
  const { error } = suiteSchema({ faults: [], invariants: [], loadKinds: new Map() }).safeParse(suite);
  expect(error?.message).toEqual(why && expect.stringContaining(why));
});

test('one port serves HTTP/1.1 and HTTP/2', async () => {
  const server = cleartextServer(async (request, response) =>
    response.end(`${request.httpVersion} ${await text(request)}`),
  );
  const url = `http://127.0.0.1:${(await listen(server)).port}`;
  const session = connect(url);
  onTestFinished(() => void (session.close(), server.close()));
  expect(await (await fetch(url, { method: 'POST', body: 'a' })).text()).toBe('1.1 a');
  expect(await text(session.request({ ':method': 'POST' }).end('b'))).toBe('2.0 b');
});

test('a jar is kept only if it matches its checksum', async () => {
  const server = createServer((request, response) => response.end(request.url));
  onTestFinished(() => void server.close());
  vi.stubEnv('no_proxy', '127.0.0.1');
  const repository = `http://127.0.0.1:${(await listen(server)).port}`;
  const sha256 = createHash('sha256').update('/org/a/good/1/good-1.jar').digest('hex');
  const jars = `org.a:good:1 ${sha256}\norg.a:bad:1 ${sha256}`;
  await expect(downloadJars(jars, join(folder, 'jars'), repository)).rejects.toThrow(
    'bad-1.jar does not match',
  );
  expect(readdirSync(join(folder, 'jars'))).toEqual(['good-1.jar']);
});

test('a client that is not installed is named, with the command that installs it', () => {
  expect(() => loadClient('./no-client', 'npm run build:kafka')).toThrow(
    /Cannot find module '.\/no-client'\n.*clone.*npm run build:kafka\n.*npm install .\/no-client$/,
  );
});
