import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { connect } from 'amqplib';
import { CloudEvent, HTTP } from 'cloudevents';
import { execa } from 'execa';
import { backlog, createDatabase, rabbitPublisher, startRabbitConsumer } from 'saga-chaos/activity';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { amqpInterceptor } from '../../dist/chaos/protocols/amqp/interceptor.js';
import { untouched } from '../../dist/chaos/protocols/delivery.js';
import { startRabbitmq } from '../../dist/chaos/servers/rabbitmq.js';
import { deferred, succeeds } from '../../dist/chaos/core/wait.js';
import { addressOf } from '../../dist/chaos/network/address.js';
import { descendantsOf } from '../support/cli.ts';
import { BRISK, eventBeds, HALF_OPEN, message, stopping } from '../support/event-bed.ts';
import { serverHost } from '../support/servers.ts';

const host = serverHost();
const bed = eventBeds(host);
let url;
beforeAll(async () => void (url = await startRabbitmq(host)));

const names = () => ({ url, exchange: randomUUID(), queue: randomUUID() });

async function channelAt(at) {
  const connection = await connect(at);
  onTestFinished(() => connection.close());
  return connection.createConfirmChannel();
}

test('an address that is no AMQP URL is refused', () => {
  expect(() => rabbitPublisher({ ...names(), url: 'localhost:5672' })).toThrow('amqp or amqps URL');
});

test('an event that no queue takes stays in the outbox', async () => {
  const { db, add, relay, inbox, applied } = await bed();
  const [broker, failed] = [names(), deferred()];
  await add('a1', 'a2');
  relay(rabbitPublisher(broker), { onError: failed.resolve });
  expect((await failed.promise).message).toContain('No queue is bound');
  expect((await backlog(db))[0]).toMatchObject({ waiting: 2, deadLetters: 0 });

  stopping(startRabbitConsumer({ ...broker, inbox: inbox() }));
  await expect.poll(applied).toEqual(['a1', 'a2']);
});

test('a publish whose confirm never comes is sent again, on a new connection', async () => {
  const { db, add, relay, inbox, applied, proxied } = await bed();
  const [broker, { link, url: behind }] = [names(), await proxied(url)];
  const errors = [];
  stopping(startRabbitConsumer({ ...broker, inbox: inbox() }));
  relay(rabbitPublisher({ ...broker, url: behind }), {
    timeoutMs: 2000,
    onError: ({ message }) => errors.push(message),
  });
  await add('a1');
  await expect.poll(async () => (await backlog(db))[0].waiting).toBe(0);

  errors.length = 0;
  const heal = await link.addToxic('downstream', HALF_OPEN);
  await add('a2');
  await expect.poll(() => errors[0]).toContain('no acknowledgement');
  expect((await backlog(db))[0].waiting).toBe(1);
  await heal();
  await expect.poll(async () => (await backlog(db))[0].waiting).toBe(0);
  await expect.poll(applied).toEqual(['a1', 'a2']);
});

test('the consumer acknowledges only what the inbox has kept, and outlives its queue', async () => {
  const { add, relay, inbox, applied } = await bed();
  const [broker, real] = [names(), inbox()];
  let failures = 2;
  const receive = (body) => (failures-- > 0 ? Promise.reject(new Error('down')) : real.receive(body));
  stopping(startRabbitConsumer({ ...broker, inbox: { receive }, ...BRISK, onError: () => 'logged' }));
  relay(rabbitPublisher(broker));
  await add('a1');
  await expect.poll(applied).toEqual(['a1']);

  await (await channelAt(url)).deleteQueue(broker.queue);
  await add('a2');
  await expect.poll(applied).toEqual(['a1', 'a2']);
});

test('after an outage, held messages reach the inbox in their order, and new ones behind them', async () => {
  const { db, inbox, applied } = await bed();
  const [broker, channel, real] = [names(), await channelAt(url), inbox({ joinMidway: true })];
  await channel.assertQueue(broker.queue);
  const send = (n) => channel.sendToQueue(broker.queue, Buffer.from(message('a', n)));
  // The outage ends as soon as 6 has failed, and 7 is sent then.
  let away = true;
  const sendSix = vi.fn().mockImplementationOnce(() => send(6));
  async function receive(body) {
    if (!away) return real.receive(body);
    sendSix();
    if (JSON.parse(body).id === 'a6') setImmediate(() => ((away = false), send(7)));
    throw new Error('down');
  }
  stopping(startRabbitConsumer({ ...broker, inbox: { receive }, ...BRISK, intervalMs: 300 }));
  send(5);
  await expect.poll(applied).toContain('a7');
  expect([await applied(), await backlog(db)]).toMatchObject([['a5', 'a6', 'a7'], [{ consumer: null }]]);
});

test('an event in binary mode is applied', async () => {
  const { inbox, applied } = await bed();
  const [broker, channel] = [names(), await channelAt(url)];
  await channel.assertQueue(broker.queue);
  stopping(startRabbitConsumer({ ...broker, inbox: inbox() }));
  for (const [n, prefix] of [
    [1, 'cloudEvents_'],
    [2, 'cloudEvents:'],
  ]) {
    const { data, ...attributes } = JSON.parse(message('a', n));
    const headers = Object.fromEntries(
      Object.entries(attributes).map(([name, value]) => [prefix + name, value]),
    );
    channel.sendToQueue(broker.queue, Buffer.from(JSON.stringify(data)), {
      headers,
      contentType: 'application/json',
    });
  }
  await expect.poll(applied).toEqual(['a1', 'a2']);
});

test("the SDK's headers are enough to read an event, with no AMQP properties", async () => {
  const [broker, channel, arrived] = [names(), await channelAt(url), deferred()];
  await channel.assertQueue(broker.queue);
  stopping(startRabbitConsumer({ ...broker, inbox: { receive: async (body) => arrived.resolve(body) } }));
  const event = new CloudEvent({ source: 'test', type: 'any', data: '12', datacontenttype: 'text/plain' });
  const { headers, body } = HTTP.binary(event);
  channel.sendToQueue(broker.queue, Buffer.from(body), { headers });
  expect(JSON.parse(await arrived.promise)).toEqual(JSON.parse(event.toString()));
});

test('a publish that times out leaves alone a connection on which others are confirmed', async () => {
  const [broker, channel] = [names(), await channelAt(url)];
  await channel.assertExchange(broker.exchange, 'topic');
  await channel.assertQueue(broker.queue);
  await channel.bindQueue(broker.queue, broker.exchange, '#');
  const [slow, seen] = [deferred(), []];
  const publish = async (delivery) => {
    seen.push(delivery.transportId);
    if (delivery.transportId.endsWith('2')) await slow.promise;
    return delivery.forward();
  };
  const gate = amqpInterceptor(addressOf(new URL(url)), { publish, deliver: untouched });
  await once(gate.listen(0, '127.0.0.1'), 'listening');
  const publisher = rabbitPublisher({
    ...broker,
    url: Object.assign(new URL(url), { port: gate.address().port }).href,
  });
  onTestFinished(() => void (publisher.close(), gate.close()));
  const send = (subject, n, { signal } = new AbortController()) =>
    publisher.publish(JSON.parse(message(subject, n)), signal);

  const deadline = new AbortController();
  const [, healthy] = [send('a', 2, deadline).catch(() => {}), send('b', 2)];
  await send('c', 1);
  deadline.abort(new Error('late'));
  slow.resolve();
  await expect(healthy).resolves.toBeUndefined();
  expect(seen).toEqual(['a2', 'b2', 'c1']);
});

describe('a quorum queue', () => {
  /** One that exists already, as does its exchange, and that holds one event. */
  async function existing(args) {
    const [broker, channel] = [names(), await channelAt(url)];
    await channel.assertExchange(broker.exchange, 'topic', { alternateExchange: 'elsewhere' });
    await channel.assertQueue(broker.queue, { arguments: { 'x-queue-type': 'quorum', ...args } });
    channel.sendToQueue(broker.queue, Buffer.from(message('a', 1)), { persistent: true });
    await channel.waitForConfirms();
    return { broker, channel };
  }

  /** An inbox whose database can be taken away. */
  async function inOutage() {
    const { url: direct, inbox, applied, proxied } = await bed();
    const postgres = await proxied(direct);
    const db = createDatabase({ connectionString: postgres.url, deadlineMs: 60_000 });
    onTestFinished(() => db.destroy());
    await postgres.link.disable();
    const real = inbox({ db });
    const outage = { applied, proxied, failures: 0, end: () => postgres.link.enable() };
    const receive = (body) => real.receive(body).catch((error) => (outage.failures++, Promise.reject(error)));
    return Object.assign(outage, { options: { ...BRISK, inbox: { receive } } });
  }

  async function giveBack(channel, queue, times) {
    for (let n = 0; n < times; n++) {
      let got;
      await expect.poll(async () => (got = await channel.get(queue)), { interval: 1 }).toBeTruthy();
      channel.nack(got);
    }
  }

  test('drops a message that comes back more than 20 times, unless the consumer declared it', async () => {
    const { broker, channel } = await existing({
      'x-dead-letter-exchange': '',
      'x-dead-letter-routing-key': 'dropped',
    });
    await channel.assertQueue('dropped');
    await giveBack(channel, broker.queue, 21);
    await expect.poll(async () => (await channel.checkQueue('dropped')).messageCount).toBe(1);

    const [own, arrived] = [names(), deferred()];
    const receive = async () => arrived.resolve();
    const consumer = stopping(startRabbitConsumer({ ...own, queueType: 'quorum', inbox: { receive } }));
    const publisher = rabbitPublisher(own);
    onTestFinished(publisher.close);
    await expect
      .poll(() => succeeds(publisher.publish(JSON.parse(message('a', 1)), new AbortController().signal)))
      .toBe(true);
    await arrived.promise;
    await consumer.stop();
    await expect.poll(async () => (await channel.checkQueue(own.queue)).consumerCount).toBe(0);
    channel.sendToQueue(own.queue, Buffer.from('kept'));
    await giveBack(channel, own.queue, 25);
    await expect
      .poll(async () => (await channel.get(own.queue)).properties?.headers['x-delivery-count'])
      .toBeGreaterThan(0);
  });

  test('loses nothing while the database is away for many tries', async () => {
    const [{ broker }, outage] = [await existing(), await inOutage()];
    stopping(startRabbitConsumer({ ...broker, ...outage.options }));
    await expect.poll(() => outage.failures).toBeGreaterThan(30);
    await outage.end();
    await expect.poll(outage.applied).toEqual(['a1']);
  });

  test('loses nothing when the consumer is restarted past the delivery limit meanwhile', async () => {
    const [{ broker }, outage] = [await existing({ 'x-delivery-limit': 2 }), await inOutage()];
    for (let restart = 0; restart < 6; restart++) {
      const before = outage.failures;
      const consumer = stopping(startRabbitConsumer({ ...broker, ...outage.options }));
      await expect.poll(() => outage.failures).toBeGreaterThan(before + 1);
      await consumer.stop();
    }
    await outage.end();
    stopping(startRabbitConsumer({ ...broker, ...outage.options }));
    await expect.poll(outage.applied).toEqual(['a1']);
  });
});

test('a queue that would not outlast the broker is refused', async () => {
  const [broker, failed] = [names(), deferred()];
  await (await channelAt(url)).assertQueue(broker.queue, { autoDelete: true });
  stopping(startRabbitConsumer({ ...broker, inbox: {}, onError: failed.resolve }));
  expect((await failed.promise).message).toContain("inequivalent arg 'auto_delete'");
  expect(() => startRabbitConsumer({ ...broker, queueType: 'stream' })).toThrow('queueType');
});

describe('a queue that exists', () => {
  async function consuming(args) {
    const [broker, channel, errors] = [names(), await channelAt(url), []];
    await channel.assertQueue(broker.queue, { arguments: args });
    const receive = vi.fn(async () => {});
    const onError = ({ message }) => errors.push(message);
    stopping(startRabbitConsumer({ ...broker, ...BRISK, inbox: { receive }, onError }));
    const send = () => channel.sendToQueue(broker.queue, Buffer.from(message('a', 1)));
    return { errors, receive, send };
  }

  test.each([{}, { 'x-max-length-bytes': 10 ** 9 }])('is refused if it is a stream with %o', async (args) => {
    const { errors, receive, send } = await consuming({ 'x-queue-type': 'stream', ...args });
    await expect.poll(() => (send(), errors.at(-1) ?? receive.mock.calls[0])).toBeDefined();
    expect(errors.at(-1)).toMatch(/is a stream, .* Use a quorum or a classic queue/);
    expect(receive).not.toHaveBeenCalled();
  });

  test.each([
    [{ 'x-message-ttl': 600_000 }, ['x-message-ttl']],
    [{ 'x-expires': 600_000, 'x-max-length-bytes': 10 ** 10 }, ['x-expires, x-max-length-bytes']],
    [{ 'x-queue-type': 'quorum', 'x-dead-letter-exchange': '', 'x-max-length': 9 }, ['x-max-length']],
    [{ 'x-queue-type': 'quorum', 'x-max-length': 9, 'x-overflow': 'reject-publish' }, []],
  ])('is read if it has %o, and what drops events is named', async (args, named) => {
    const { errors, receive, send } = await consuming(args);
    send();
    await expect.poll(() => receive).toHaveBeenCalled();
    expect(errors).toEqual(
      named.map((each) => expect.stringContaining(`drops unread events by its ${each}.`)),
    );
  });
});

test('an event that a full queue refuses stays in the outbox, and the error says why', async () => {
  const { db, add, relay } = await bed();
  const [broker, channel, failed] = [names(), await channelAt(url), deferred()];
  await channel.assertExchange(broker.exchange, 'topic');
  await channel.assertQueue(broker.queue, {
    arguments: { 'x-max-length': 1, 'x-overflow': 'reject-publish' },
  });
  await channel.bindQueue(broker.queue, broker.exchange, '#');
  await add('a1', 'a2');
  relay(rabbitPublisher(broker), { onError: failed.resolve });
  expect((await failed.promise).message).toContain('is full or unavailable');
  await expect.poll(async () => (await backlog(db))[0]).toMatchObject({ waiting: 1, deadLetters: 0 });
});

/** Runs `rabbitmqctl` on the broker that this file started. */
async function control(...args) {
  const own = (await descendantsOf(process.pid)).map(({ command }) => command).join('\n');
  const [, root, HOME] = /beam\.smp.* -root (\S+).* -home (\S+)/.exec(own);
  const env = {
    HOME,
    PATH: [
      join(root, 'bin'),
      join(dirname(root), 'rabbitmq', 'sbin'),
      '/usr/lib/rabbitmq/bin',
      process.env.PATH,
    ].join(':'),
    ERL_EPMD_PORT: /epmd -address \S+ -port (\d+)/.exec(own)[1],
    RABBITMQ_CTL_ERL_ARGS: '-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}',
  };
  await execa('rabbitmqctl', ['-n', `saga-chaos-${new URL(url).port}@localhost`, ...args], { env });
}

test('a disk alarm is named, no copies pile up behind it, and events go on when it ends', async () => {
  const { add, relay } = await bed();
  const [broker, channel, errors] = [names(), await channelAt(url), []];
  await channel.assertExchange(broker.exchange, 'topic');
  await channel.assertQueue(broker.queue);
  await channel.bindQueue(broker.queue, broker.exchange, '#');
  const [ids, publisher] = [[], rabbitPublisher(broker)];
  await channel.consume(broker.queue, ({ content }) => ids.push(JSON.parse(content).data.n), { noAck: true });

  await control('set_disk_free_limit', '1000000GB');
  try {
    await add('a1', 'a2');
    relay(publisher, { timeoutMs: 5000, onError: ({ message }) => errors.push(message) });
    await expect.poll(() => errors.length).toBeGreaterThan(3);
  } finally {
    await control('set_disk_free_limit', '1MB');
  }
  for (const each of errors) expect(each).toMatch(/will be sent again: RabbitMQ .* low on disk/);
  await expect.poll(() => ids).toContain(2);
  // The first is the publish by which the relay learnt of the alarm.
  expect(ids).toEqual([1, 1, 2]);
});

describe("the harness's gate", () => {
  async function gated(deliver) {
    const gate = amqpInterceptor(addressOf(new URL(url)), { publish: untouched, deliver });
    await once(gate.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void gate.close());
    const channel = await channelAt(Object.assign(new URL(url), { port: gate.address().port }).href);
    const { queue } = await channel.assertQueue(randomUUID());
    const send = (...bodies) => (
      bodies.forEach((body) => channel.sendToQueue(queue, Buffer.from(body))),
      channel.waitForConfirms()
    );
    return { channel, queue, send };
  }

  test('carries large and empty bodies, gets, and one acknowledgement for many', async () => {
    const { channel, queue, send } = await gated(untouched);
    const bodies = ['first', '', 'x'.repeat(300_000)];
    await send(...bodies);
    const got = [await channel.get(queue)];
    await channel.consume(queue, (each) => got.push(each));
    await expect.poll(() => got.map(({ content }) => String(content))).toEqual(bodies);

    channel.ack(got[1], true);
    await channel.close();
    const direct = await channelAt(url);
    await expect.poll(async () => (await direct.checkQueue(queue)).messageCount).toBe(1);
  });

  test("reads a message's id from among its properties", async () => {
    const ids = [];
    const { channel, queue } = await gated(
      (delivery) => (ids.push(delivery.transportId), delivery.forward()),
    );
    await channel.consume(queue, () => {}, { noAck: true });
    const full = { contentType: 'a/b', headers: { a: 1 }, persistent: true, replyTo: 'r', messageId: 'm1' };
    for (const properties of [full, {}]) channel.sendToQueue(queue, Buffer.from('x'), properties);
    await expect.poll(() => ids).toEqual(['m1', undefined]);
  });

  test('drops, repeats and changes single messages on a connection that lives on', async () => {
    const dropped = new Set();
    const { channel, queue, send } = await gated(async (delivery) => {
      const body = String(delivery.body);
      if (body === 'drop' && !dropped.has(body)) return void dropped.add(body);
      if (body === 'repeat') await delivery.forward();
      return delivery.forward(body === 'change' ? Buffer.from('changed') : undefined);
    });
    const got = [];
    await channel.consume(
      queue,
      (each) => (got.push(`${each.content} ${each.fields.redelivered}`), channel.ack(each)),
    );
    await send('drop', 'repeat', 'change');
    await expect
      .poll(() => got.sort())
      .toEqual(['changed false', 'drop true', 'repeat false', 'repeat false']);
  });
});
