import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { CloudEvent, Kafka } from 'cloudevents';
import { backlog, kafkaPublisher, listDeadLetters, startKafkaConsumer } from 'saga-chaos/activity';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { deferred } from '../../dist/chaos/core/wait.js';
import { addressOf } from '../../dist/chaos/network/address.js';
import { listen } from '../../dist/chaos/network/listen.js';
import { untouched } from '../../dist/chaos/protocols/delivery.js';
import { kafkaInterceptor } from '../../dist/chaos/protocols/kafka/interceptor.js';
import { Partitions } from '../../dist/chaos/protocols/log/partitions.js';
import { startKafka } from '../../dist/chaos/servers/kafka.js';
import { trialsNamed } from '../../dist/chaos/trial/events/identify.js';
import { BRISK_CONSUMER, kafkaAt } from '../../dist/suites/shop/kafka-client.js';
import { arrivals, numbered } from '../support/arrivals.ts';
import { BRISK, eventBeds, HALF_OPEN, message, stopping } from '../support/event-bed.ts';
import { serverHost } from '../support/servers.ts';
import { typeErrors } from '../support/type-errors.ts';

const host = serverHost();
const bed = eventBeds(host);
let url, crash;
beforeAll(async () => void (url = await startKafka(host, (given) => (crash = given))));

const client = (at = url) => kafkaAt(at, { log_level: 0 });
const SUBJECTS = 'abcdefgh';

async function connected(made) {
  await made.connect();
  onTestFinished(() => made.disconnect());
  return made;
}

/** A new topic, and a group to read it. */
async function topicWith(numPartitions, configEntries = []) {
  const [topic, group, admin] = [randomUUID(), randomUUID(), await connected(client().admin())];
  await admin.createTopics({ topics: [{ topic, numPartitions, configEntries }] });
  return {
    topic,
    publisher: (more) => kafkaPublisher({ kafka: client(), topic, ...more }),
    consumer: (inbox, more) =>
      stopping(
        startKafkaConsumer({
          kafka: client(),
          topic,
          group,
          inbox,
          settings: BRISK_CONSUMER,
          ...BRISK,
          ...more,
        }),
      ),
    members: async () => (await admin.describeGroups([group])).groups[0].members.length,
    async committed() {
      const [{ partitions }] = await admin.fetchOffsets({ groupId: group, topics: [topic] });
      return partitions.reduce((sum, { offset }) => sum + Math.max(0, Number(offset)), 0);
    },
  };
}

/** A client that goes through the interceptor and, given `proxied`, through Toxiproxy before it. */
async function intercepted(handlers, { proxied, fail = host.fail } = {}) {
  const server = kafkaInterceptor(
    { broker: addressOf(new URL(url)), advertised: () => addressOf(new URL(front.url)), fail },
    { handlers: { publish: untouched, deliver: untouched, ...handlers }, partitions: new Partitions() },
  );
  onTestFinished(() => void server.close());
  const own = `kafka://127.0.0.1:${(await listen(server)).port}`;
  const front = proxied ? await proxied(own) : { url: own };
  return { kafka: client(front.url), link: front.link };
}

const expectInOrder = (seen, last) => {
  for (const subject of SUBJECTS) expect(seen.of(subject)).toEqual(numbered(subject, 1, last));
};

test('bad options are refused', () => {
  const kafka = client();
  expect(() => kafkaPublisher({ kafka: 'localhost:9092' })).toThrow('expected a KafkaJS.Kafka');
  expect(() => kafkaPublisher({ kafka, topic: '^orders.*' })).toThrow('topic: expected');
  expect(() => startKafkaConsumer({ kafka })).toThrow('group: expected');
  expect(() => startKafkaConsumer({ kafka, group: 'g', concurrency: 0 })).toThrow('concurrency');
});

test("Confluent's client has the type that the library asks for, and its producer has not", () => {
  const source = (kafka) => `
    import { KafkaJS } from '@confluentinc/kafka-javascript';
    import { kafkaPublisher } from 'saga-chaos/activity';
    kafkaPublisher({ kafka: ${kafka} });`;
  const errors = typeErrors(source('new KafkaJS.Kafka()'), source('new KafkaJS.Kafka().producer()'));
  expect(errors).toEqual([[], [expect.stringContaining('KafkaClient')]]);
});

test('a group that joins late gets each subject in order, and the next process goes on from its commits', async () => {
  const [{ db, add, relay }, { publisher, consumer }] = [await bed(), await topicWith(4)];
  await add(...numbered(SUBJECTS, 1, 5));
  relay(publisher());
  await expect.poll(async () => (await backlog(db))[0].waiting).toBe(0);

  const [first, second] = [arrivals(), arrivals()];
  const reading = consumer(first);
  await expect.poll(() => new Set(first.names).size).toBe(40);
  await reading.stop();
  expectInOrder(first, 5);
  consumer(second);
  await add('a6');
  await expect.poll(() => second.names).toEqual(['a6']);
});

test('a publish whose acknowledgement never comes stays in the outbox, and is applied once', async () => {
  const [{ db, add, relay, inbox, applied, proxied }, { publisher, consumer }] = [
    await bed(),
    await topicWith(1),
  ];
  const [{ kafka, link }, errors] = [await intercepted({}, { proxied }), []];
  relay(publisher({ kafka }), { onError: (error) => errors.push(error) });
  consumer(inbox());
  await add('a1');
  await expect.poll(async () => (await backlog(db))[0].waiting).toBe(0);

  errors.length = 0;
  const heal = await link.addToxic('downstream', HALF_OPEN);
  await add('a2', 'a3');
  await expect.poll(() => errors[0]?.message).toMatch(/will be sent again.*timed out/i);
  expect((await backlog(db))[0]).toMatchObject({ waiting: 2, deadLetters: 0 });
  await heal();
  await expect.poll(applied).toEqual(['a1', 'a2', 'a3']);
});

test('through two rebalances, each subject arrives in order', async () => {
  const [{ add, relay }, { publisher, consumer, members }] = [await bed(), await topicWith(4)];
  const seen = arrivals();
  const takers = new Set();
  const as = (name) => ({ receive: (body) => (takers.add(name), seen.receive(body)) });
  let last = 0;
  const addMore = () => add(...numbered(SUBJECTS, ++last, last));
  relay(publisher());
  const first = consumer(as('first'));
  await expect.poll(() => addMore().then(() => [...takers])).toEqual(['first']);
  consumer(as('second'));
  await expect.poll(() => addMore().then(members)).toBe(2);
  await expect.poll(() => addMore().then(() => takers.size)).toBe(2);
  await Promise.all([first.stop(), addMore()]);
  await addMore();
  await expect.poll(() => new Set(seen.names).size).toBe(last * SUBJECTS.length);
  expectInOrder(seen, last);
});

test('while the database is away nothing is committed or passed over, even once the group has dropped the consumer', async () => {
  const [{ add, relay }, { publisher, consumer, committed, members }] = [await bed(), await topicWith(1)];
  let away = true;
  const seen = arrivals((name) => away && name === 'a2' && Promise.reject(new Error('no database')));
  const onError = vi.fn();
  await add('a1', 'a2', 'a3');
  relay(publisher({ checkCompaction: false }));
  consumer(seen, { onError, settings: { ...BRISK_CONSUMER, 'max.poll.interval.ms': 1500 } });
  await expect.poll(() => onError.mock.calls.length).toBeGreaterThan(0);
  await expect.poll(members).toBe(0);
  expect([await committed(), seen.of('a')]).toEqual([1, ['a1']]);
  away = false;
  await expect.poll(() => seen.of('a')).toEqual(['a1', 'a2', 'a3']);
});

test('a stall that outlasts what the client has read ahead passes over no partition', async () => {
  const { topic, consumer, committed } = await topicWith(3);
  const producer = await connected(client().producer());
  const send = (partition, subject, n) =>
    producer.send({ topic, messages: [{ partition, value: message(subject, n) }] });
  const MAX_POLL_MS = 3000;
  const stall = vi.fn().mockImplementationOnce(() => sleep(1.4 * MAX_POLL_MS));
  const seen = arrivals(async (name) => {
    // The client reads both while it waits here. One of them stalls, and the other is left in its cache.
    if (name === 'a4') await Promise.all([send(1, 'b', 1), send(2, 'c', 1)]).then(() => sleep(700));
    if (name[0] !== 'a') await stall();
  });
  consumer(seen, { concurrency: 1, settings: { ...BRISK_CONSUMER, 'max.poll.interval.ms': MAX_POLL_MS } });
  // It reads further ahead once it knows the pace.
  for (const n of [1, 2, 3, 4]) {
    await send(0, 'a', n);
    await expect.poll(() => seen.names).toContain(`a${n}`);
  }
  await Promise.all([send(1, 'b', 2), send(2, 'c', 2)]);
  await expect.poll(committed).toBe(8);
  expect([seen.of('b'), seen.of('c')]).toEqual([numbered('b', 1, 2), numbered('c', 1, 2)]);
});

test('a handler that hangs has its event stored, and the other events go on', async () => {
  const [{ add, relay, inbox, note, applied }, { publisher, consumer }] = [await bed(), await topicWith(2)];
  const [hung, over] = [deferred(), deferred()];
  const slow = inbox({
    timeoutMs: 20_000,
    async handle(event, transaction, _, signal) {
      if (event.subject === 'a') await (hung.resolve(signal), over.promise);
      await note(transaction, event);
    },
  });
  relay(publisher());
  consumer(slow);
  onTestFinished(over.resolve);
  await add('a1');
  const signal = await hung.promise;
  await add('a2', 'b1', 'c1', 'd1');
  await expect.poll(async () => (await applied()).sort()).toEqual(['b1', 'c1', 'd1']);
  expect(signal.aborted).toBe(false);
  over.resolve();
  await expect.poll(async () => (await applied()).slice(3)).toEqual(['a1', 'a2']);
});

test('a consumer that is stopped in an outage leaves its event to the next', async () => {
  const [{ add, relay }, { publisher, consumer }] = [await bed(), await topicWith(1)];
  const [failed, next] = [deferred(), arrivals()];
  await add('a1', 'a2');
  relay(publisher());
  const first = consumer(
    { receive: () => Promise.reject(new Error('no database')) },
    { onError: failed.resolve, intervalMs: 600_000 },
  );
  await failed.promise;
  await first.stop();
  consumer(next);
  await expect.poll(() => next.of('a')).toEqual(['a1', 'a2']);
});

test('a consumer that cannot connect says so, and joins when it can', async () => {
  const [{ add, relay, proxied }, { publisher, consumer }] = [await bed(), await topicWith(1)];
  const [{ kafka, link }, failed, seen] = [await intercepted({}, { proxied }), deferred(), arrivals()];
  await link.disable();
  const impatient = {
    ...BRISK_CONSUMER,
    'socket.connection.setup.timeout.ms': 1000,
    kafkaJS: { retry: { retries: 0 }, logLevel: 0 },
  };
  consumer(seen, { kafka, onError: failed.resolve, settings: impatient });
  expect((await failed.promise).message).toContain('Could not read the topic');
  await link.enable();
  await add('a1');
  relay(publisher());
  await expect.poll(() => seen.names).toEqual(['a1']);
});

describe('a large event', () => {
  const event = (subject, bytes) =>
    JSON.parse(message(subject, 1, { data: { n: 1, text: 'x'.repeat(bytes) } }));
  const publishAll = (publisher, ...events) => {
    onTestFinished(() => publisher.close());
    return Promise.allSettled(events.map((each) => publisher.publish(each, new AbortController().signal)));
  };

  test('of 1 MB arrives', async () => {
    const [{ publisher, consumer }, seen] = [await topicWith(1), arrivals()];
    const [sent] = await publishAll(
      publisher({ settings: { 'message.timeout.ms': 60_000 } }),
      event('a', 1_000_000 - JSON.stringify(event('a', 0)).length),
    );
    expect(sent.reason).toBeUndefined();
    consumer(seen);
    await expect.poll(() => seen.names).toEqual(['a1']);
  });

  test('that the topic refuses is a dead letter, and takes no other with it', async () => {
    const { publisher } = await topicWith(1, [{ name: 'max.message.bytes', value: '20000' }]);
    const settings = { 'linger.ms': 200, 'message.timeout.ms': 60_000 };
    const results = await publishAll(
      publisher({ settings }),
      event('a', 10),
      event('b', 30_000),
      event('c', 10),
    );
    expect(results.map(({ reason }) => reason?.nonRetryable)).toEqual([undefined, true, undefined]);
    expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
  });
});

const hearing = () => {
  const errors = [];
  const said = (pattern) => expect.poll(() => errors).toContainEqual(expect.stringMatching(pattern));
  return { errors, said, onError: ({ message }) => errors.push(message) };
};

describe('a client that has failed for good', () => {
  test('is replaced if it is a producer, and its error names the cause', async () => {
    const [{ add, relay }, { publisher, consumer }] = [
      await bed(),
      await topicWith(1, [{ name: 'max.message.bytes', value: '2000' }]),
    ];
    // With this setting, any batch that the broker refuses is fatal.
    const own = publisher({ settings: { 'enable.gapless.guarantee': true } });
    const [seen, { said, onError }] = [arrivals(), hearing()];
    const large = JSON.parse(message('b', 1, { data: 'x'.repeat(3000) }));
    await own.publish(large, new AbortController().signal).catch(onError);
    await add('a1');
    relay(own, { onError });
    consumer(seen);
    await expect.poll(() => seen.of('a')).toEqual(['a1']);
    await said(/producer .* failed for good.*Gap-less ordering/);
  });

  test('is replaced if it is a consumer, and onError hears the cause', async () => {
    const [{ add, relay }, { publisher, consumer }] = [await bed(), await topicWith(1)];
    const [seen, { said, onError }] = [arrivals(), hearing()];
    const settings = { ...BRISK_CONSUMER, 'group.instance.id': 'twin' };
    relay(publisher());
    consumer(seen, { settings, onError });
    await add('a1');
    await expect.poll(() => seen.of('a')).toEqual(['a1']);
    // The broker fences the first of two members with one id.
    const twin = consumer(seen, { settings, intervalMs: 600_000 });
    await said(/failed for good.*fenced/);
    await twin.stop();
    await add('a2');
    await expect.poll(() => seen.of('a')).toEqual(['a1', 'a2']);
  });
});

test('onError hears of a topic that is missing, and of a broker that is lost', async () => {
  const [{ proxied }, { consumer }, { said, onError }] = [await bed(), await topicWith(1), hearing()];
  const { kafka, link } = await intercepted({}, { proxied });
  const settings = { ...BRISK_CONSUMER, 'allow.auto.create.topics': false };
  consumer(arrivals(), { kafka, topic: 'missing', settings, onError });
  await said(/topic missing.*Unknown topic/);
  await link.disable();
  await said(/topic missing.*broker connections are down/i);
  await link.enable();
});

describe('an older client', () => {
  function clientOf(version) {
    const beside = createRequire(realpathSync('node_modules/@confluentinc/kafka-javascript/package.json'));
    const { Kafka } = beside(`kafka-${version}`).KafkaJS;
    return new Kafka({ 'bootstrap.servers': new URL(url).host, log_level: 0 });
  }

  test('is refused before 1.7.0', async () => {
    const [{ consumer, members }, { errors, onError }] = [await topicWith(1), hearing()];
    consumer(arrivals(), { kafka: clientOf('1.6.0'), onError });
    await expect.poll(async () => errors.length + (await members().catch(() => 0))).toBeGreaterThan(0);
    expect(errors[0]).toMatch(/kafka-javascript 1\.7\.0 or later/);
  });

  test('loses nothing on a quiet topic at 1.7.0', async () => {
    const [{ add, relay }, { publisher, consumer }] = [await bed(), await topicWith(1)];
    // It reads ahead what it can handle in this time, which rounds to nothing here.
    const settings = { ...BRISK_CONSUMER, 'js.consumer.max.cache.size.per.worker.ms': 1 };
    const [kafka, seen] = [clientOf('1.7.0'), arrivals(() => sleep(20))];
    relay(publisher({ kafka }));
    consumer(seen, { kafka, settings });
    for (const name of numbered('a', 1, 5)) {
      await add(name);
      await expect.poll(() => seen.names).toContain(name);
    }
  });
});

describe('a compacted topic', () => {
  test.each(['compact', 'compact,delete'])('is refused by the publisher: %s', async (value) => {
    const [{ db, add, relay }, { topic, publisher }] = [
      await bed(),
      await topicWith(2, [{ name: 'cleanup.policy', value }]),
    ];
    const { errors, onError } = hearing();
    await add('a1', 'a2', 'b1');
    relay(publisher(), { onError });
    await expect.poll(async () => errors.length > 5 || (await backlog(db))[0].waiting === 0).toBe(true);
    expect((await backlog(db))[0]).toMatchObject({ waiting: 3, deadLetters: 0 });
    expect(errors.at(-1)).toMatch(/is compacted.*cleanup\.policy=delete/);
    // Each subject's first event was sent once, before the publisher knew.
    const ends = await (await connected(client().admin())).fetchTopicOffsets(topic);
    expect(ends.reduce((sum, { high }) => sum + Number(high), 0)).toBeLessThanOrEqual(2);
  });

  test.each([
    [undefined, ['a a1', 'probe a1', 'a a2']],
    [false, ['a a1', 'a a2']],
  ])('is told from others by one copy with no key, with checkCompaction %s', async (checkCompaction, all) => {
    const [{ add, relay }, { topic, publisher }, records] = [await bed(), await topicWith(4), []];
    await add('a1', 'a2');
    relay(publisher({ checkCompaction }));
    const reader = await connected(client().consumer({ 'group.id': topic, 'auto.offset.reset': 'earliest' }));
    await reader.subscribe({ topics: [topic] });
    await reader.run({
      eachMessage: async ({ message: { key, value } }) =>
        records.push(`${key ?? 'probe'} a${JSON.parse(value).data.n}`),
    });
    await expect.poll(() => records).toEqual(all);
  });

  test('is named by a consumer whose inbox waits for what it has dropped', async () => {
    const eager = { 'cleanup.policy': 'compact', 'segment.ms': '1', 'min.cleanable.dirty.ratio': '0' };
    const [{ inbox }, { topic, consumer }, { errors, said, onError }] = [
      await bed(),
      await topicWith(
        1,
        Object.entries(eager).map(([name, value]) => ({ name, value })),
      ),
      hearing(),
    ];
    const producer = await connected(client().producer());
    for (const name of ['b1', 'a1', 'a2', 'c1']) {
      await producer.send({ topic, messages: [{ key: name[0], value: message(name[0], Number(name[1])) }] });
      await sleep(5);
    }
    async function left() {
      const seen = arrivals();
      const reader = consumer(seen, { group: randomUUID() });
      await expect.poll(() => seen.names).toContain('c1');
      return reader.stop().then(() => seen.names);
    }
    await expect.poll(left, { interval: 1000 }).toEqual(['b1', 'a2', 'c1']);
    consumer(inbox(), { onError });
    await said(/partition 0 .* lacks offset 1.*compacted/);
    expect(errors).toHaveLength(1);
  });
});

test('events that were deleted before a group read them are reported', async () => {
  const [{ inbox, applied }, { topic, consumer }] = [await bed(), await topicWith(1)];
  const [producer, real, { errors, said, onError }] = [
    await connected(client().producer()),
    inbox(),
    hearing(),
  ];
  const send = (...names) =>
    producer.send({ topic, messages: names.map(([key, n]) => ({ key, value: message(key, Number(n)) })) });
  // An event that waits is no sign by itself, and nor is a start from the group's commit.
  for (const names of [['a1'], ['z2', 'a2']]) {
    const reader = consumer(real, { onError });
    await send(...names);
    await expect.poll(applied).toContain(names.at(-1));
    await reader.stop();
  }
  expect(errors).toEqual([]);
  await send('a3', 'a4');
  const admin = await connected(client().admin());
  await admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: '4' }] });
  consumer(real, { onError });
  await said(/lacks offset 3.*retention/);
});

test('a message that is no event becomes a dead letter, and its partition goes on', async () => {
  const [{ db, inbox, applied }, { topic, consumer }] = [await bed(), await topicWith(1)];
  const producer = await connected(client().producer());
  await producer.send({ topic, messages: [{ value: 'hello' }, { value: null }, { value: message('a', 1) }] });
  consumer(inbox());
  await expect.poll(applied).toEqual(['a1']);
  expect((await listDeadLetters(db)).map(({ body }) => body).sort()).toEqual(['', 'hello']);
});

test("the CloudEvents SDK's messages are applied, in binary and in structured mode", async () => {
  const [{ inbox, applied }, { topic, consumer }] = [await bed(), await topicWith(1)];
  const messages = [Kafka.binary, Kafka.structured].map((encode, index) => {
    const { headers, body } = encode(new CloudEvent(JSON.parse(message('a', index + 1))));
    const texts = Object.entries(headers).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
    return {
      headers: Object.fromEntries(texts),
      value: typeof body === 'string' ? body : JSON.stringify(body),
    };
  });
  await (await connected(client().producer())).send({ topic, messages: messages.reverse() });
  consumer(inbox());
  await expect.poll(applied).toEqual(['a1', 'a2']);
});

describe('the interceptor', () => {
  const nameOf = ({ body }) => JSON.parse(body).id;

  test('loses, repeats and changes single records of one batch, and hears the commits', async () => {
    const [{ topic, consumer }, seen, [given, answers]] = [await topicWith(1), arrivals(), [[], []]];
    async function deliver(delivery) {
      const name = nameOf(delivery);
      if (given.push(name) === 2) return undefined;
      const bodies = { a3: [Buffer.from(message('a', 30))], a4: [undefined, undefined] }[name] ?? [undefined];
      const heard = await Promise.all(bodies.map((body) => delivery.forward(body)));
      answers.push(...heard);
      return heard[0];
    }
    const producer = await connected(client().producer({ 'linger.ms': 200, 'compression.codec': 'lz4' }));
    await producer.send({ topic, messages: [1, 2, 3, 4, 5].map((n) => ({ value: message('a', n) })) });
    const settings = { ...BRISK_CONSUMER, 'check.crcs': true };
    consumer(seen, { kafka: (await intercepted({ deliver })).kafka, settings });
    await expect.poll(() => answers).toEqual(Array(6).fill({ result: 'accepted' }));
    expect(seen.names).toEqual(['a1', 'a2', 'a30', 'a4', 'a5', 'a4']);
    expect(given).toEqual(['a1', 'a2', 'a2', 'a3', 'a4', 'a5']);
  });

  test.each([{ 'compression.codec': 'gzip' }, { acks: 0 }])(
    'reads what a producer with %o sends',
    async (settings) => {
      const [{ topic }, heard] = [await topicWith(1), []];
      const publish = (delivery) =>
        delivery.forward().then((answer) => (heard.push(`${nameOf(delivery)} ${answer.result}`), answer));
      const producer = await connected(
        (await intercepted({ publish })).kafka.producer({ 'linger.ms': 200, ...settings }),
      );
      await producer.send({
        topic,
        messages: [1, 2].map((n) => ({ value: message('a', n, { text: 'x'.repeat(999) }) })),
      });
      await expect.poll(() => heard).toEqual(['a1 accepted', 'a2 accepted']);
    },
  );

  test("leaves the publisher's check for compaction out of any trial", async () => {
    const [{ publisher }, trials] = [await topicWith(1), []];
    const publish = (delivery) => (trials.push(trialsNamed(delivery)), delivery.forward());
    const own = publisher({ kafka: (await intercepted({ publish })).kafka });
    onTestFinished(() => own.close());
    await own.publish(JSON.parse(message('a', 1, { data: 't0123456789ab' })), new AbortController().signal);
    expect(trials).toEqual([['t0123456789ab'], []]);
  });

  test('ends the run at a compression that it cannot read', async () => {
    const [{ topic }, failed] = [await topicWith(1), deferred()];
    const { kafka } = await intercepted({}, { fail: failed.resolve });
    const producer = await connected(
      kafka.producer({ 'compression.codec': 'snappy', 'message.timeout.ms': 5000 }),
    );
    producer.send({ topic, messages: [{ value: 'x'.repeat(999) }] }).catch(() => {});
    expect((await failed.promise).message).toContain('compresses with snappy');
  });
});

test('through a broker that is killed, nothing is lost or applied twice', async () => {
  const [{ add, relay, inbox, applied }, { publisher, consumer }] = [await bed(), await topicWith(2)];
  relay(publisher());
  consumer(inbox());
  await add('a1');
  await expect.poll(applied).toEqual(['a1']);
  await Promise.all([crash(), add(...numbered('a', 2, 30))]);
  await add('a31');
  await expect.poll(applied).toEqual(numbered('a', 1, 31));
});
