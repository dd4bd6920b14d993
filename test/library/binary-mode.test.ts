// CloudEvents whose attributes are headers, as the official SDK sends them.
import { CloudEvent, emitterFor, HTTP, httpTransport, Kafka, Mode } from 'cloudevents';
import { httpListener, listDeadLetters, redrive, refusal } from 'saga-chaos/activity';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { eventBeds } from '../support/event-bed.ts';
import { listen } from '../support/listen.ts';
import { serverHost } from '../support/servers.ts';

const bed = eventBeds(serverHost());
const eventWith = (more) => new CloudEvent({ source: '/shop', type: 'any', data: { n: 1 }, ...more });

async function consumer(act = () => {}) {
  const { db, inbox: start } = await bed();
  const handled = [];
  const schemas = { any: z.unknown().optional(), counted: z.object({ n: z.int() }) };
  const inbox = start({ schemas, handle: async (event) => (act(), handled.push(event)) });
  const { server, url } = await listen({}, httpListener(inbox));
  onTestFinished(() => server.close().closeAllConnections());
  const emit = async (event, mode = Mode.BINARY) =>
    (await emitterFor(httpTransport(url), { mode })(event)).body;
  const post = async ({ headers, body }, more) =>
    (await fetch(url, { method: 'POST', headers: { ...headers, ...more }, body })).text();
  return { db, inbox, handled, emit, post };
}

test('it is applied once, whichever mode its copies come in', async () => {
  const { handled, emit } = await consumer();
  const event = eventWith({ subject: '100% new', dataschema: 'https://example.com/a', tenant: 'north' });
  expect([await emit(event), await emit(event), await emit(event, Mode.STRUCTURED)]).toEqual([
    'applied',
    'duplicate',
    'duplicate',
  ]);
  expect(handled).toMatchObject([JSON.parse(event.toString())]);
});

test('it keeps its number and its budget, also while it waits or is a dead letter', async () => {
  let refusing = true;
  const { db, handled, emit } = await consumer(() => {
    if (refusing) throw refusal('no');
  });
  const numbered = (n) => eventWith({ subject: 'a', subjectsequence: n, budgethops: 5, data: { n } });
  expect([await emit(numbered(2)), await emit(numbered(1))]).toEqual(['waiting', 'dead-letter']);
  refusing = false;
  await redrive(db);
  await expect.poll(() => handled).toMatchObject([1, 2].map((n) => ({ data: { n }, budgethops: 5 })));
});

test('text, bytes and no data reach the handler as they do in structured mode', async () => {
  const { handled, emit } = await consumer();
  const bytes = Buffer.from([0xff, 0, 1]);
  for (const mode of [Mode.BINARY, Mode.STRUCTURED]) {
    await emit(eventWith({ data: '12', datacontenttype: 'text/plain' }), mode);
    await emit(eventWith({ data: 'plain é' }), mode);
    await emit(eventWith({ data: { a: [1] }, datacontenttype: 'application/vnd.shop+json' }), mode);
    await emit(eventWith({ data: bytes, datacontenttype: 'image/png' }), mode);
    expect(handled.splice(0).map(({ data }) => data)).toEqual(['12', 'plain é', { a: [1] }, bytes]);
  }
});

test("headers are decoded as the HTTP binding says, and a structured event's are ignored", async () => {
  const { handled, post } = await consumer();
  const raw = Buffer.from('café').toString('latin1');
  for (const subject of ['a%20%e2%82%AC%2520', '"say \\"hi\\""', raw])
    await post(HTTP.binary(eventWith({ data: undefined })), { 'ce-subject': subject });
  await post(HTTP.structured(eventWith({ subject: 'body' })), {
    'ce-specversion': '1.0',
    'ce-subject': 'header',
  });
  expect(handled.map(({ subject, data }) => [subject, data])).toEqual([
    ...['a €%20', 'say "hi"', 'café'].map((subject) => [subject, undefined]),
    ['body', { n: 1 }],
  ]);
});

test('one that is not valid is a dead letter, with its cause and its content', async () => {
  const { db, post } = await consumer();
  const bad = [
    [{ 'ce-subject': '%C0%A0' }, 'ce-subject is not percent-encoded'],
    [{ 'ce-subjectsequence': 'first' }, 'subjectsequence'],
    [{ 'ce-id': '' }, 'id'],
    [{ 'ce-type': 'counted', 'content-type': 'text/plain' }, 'schema of counted'],
  ];
  for (const [headers] of bad)
    expect(await post(HTTP.binary(eventWith({ data: { n: 77 } })), headers)).toBe('dead-letter');
  expect(await listDeadLetters(db)).toMatchObject(
    bad.map(([, why]) => ({ error: expect.stringContaining(why), body: expect.stringContaining(':77') })),
  );
});

test("`receive` takes another transport's headers", async () => {
  const { inbox, handled } = await consumer();
  const event = eventWith({ subject: '5%20' });
  const { headers, value } = Kafka.binary(event);
  const asBytes = Object.entries(headers).map(([name, text]) => [name, text && Buffer.from(text)]);
  expect(await inbox.receive(JSON.stringify(value), Object.fromEntries(asBytes))).toBe('applied');
  expect(handled).toMatchObject([{ id: event.id, subject: '5%20', data: { n: 1 } }]);
});
