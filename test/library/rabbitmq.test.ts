import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'amqplib';
import { backlog, rabbitPublisher, startRabbitConsumer } from 'saga-chaos/activity';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { amqpInterceptor } from '../../dist/chaos/protocols/amqp/interceptor.js';
import { untouched } from '../../dist/chaos/protocols/delivery.js';
import { startRabbitmq } from '../../dist/chaos/servers/rabbitmq.js';
import { deferred } from '../../dist/chaos/core/wait.js';
import { addressOf } from '../../dist/chaos/network/address.js';
import { BRISK, eventBeds, HALF_OPEN, stopping } from '../support/event-bed.ts';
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
