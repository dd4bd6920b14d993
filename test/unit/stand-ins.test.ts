import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { standInName } from '../../dist/chaos/network/stand-in-name.js';
import { castsOf } from '../../dist/chaos/stand-ins/cast.js';
import { StandIns } from '../../dist/chaos/stand-ins/stand-ins.js';
import { standInsSchema } from '../../dist/chaos/suite/stand-ins-schema.js';
import { fixture } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const HOST = 'api.payments.test';
const [OLD, TRIAL] = ['t00aa11bb22cc', 't0123456789ab'];
let files = 0;

function file(content, ending = 'har') {
  const name = `${++files}.${ending}`;
  writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  return name;
}

/** Each call is its line, its body, its reply and perhaps its status. */
const recording = (...calls) =>
  file({
    log: {
      entries: calls.map(([line, sent, reply, status = 200]) => ({
        request: {
          method: line.split(' ')[0],
          url: new URL(line.split(' ')[1], `https://${HOST}`).href,
          postData: sent && { mimeType: 'application/json', text: JSON.stringify(sent) },
        },
        response: { status, content: { mimeType: 'application/json', text: JSON.stringify(reply) } },
      })),
    },
  });

/** Gives a function that begins a trial, and that gives a function to make its calls with. */
async function play(setting, fail) {
  const standIns = new StandIns(
    await castsOf({ [HOST]: setting }, { folder, hosts: [], fail, expand: (url) => url }),
  );
  return () => {
    const at = standIns.forTrial(TRIAL);
    return async (line, data, headers = {}) => {
      const [method, path] = line.split(' ');
      const call = at({ host: HOST, port: 443 });
      const body = data ? Buffer.from(typeof data === 'string' ? data : JSON.stringify(data)) : null;
      const reply = await call.dispatcher.request({ origin: `https://${HOST}`, method, path, headers, body });
      const said = await text(reply.body);
      const isJson = /json/.test(reply.headers['content-type']);
      return {
        ...call.record,
        status: reply.statusCode,
        headers: reply.headers,
        body: isJson ? JSON.parse(said) : said,
      };
    };
  };
}
const trialOn = async (setting) => (await play(setting))();
const key = (value) => ({ 'idempotency-key': value });

describe('any stand-in', () => {
  test('applies each write, except a repeat with the same key, even one that arrives at the same time', async () => {
    const ask = await trialOn(true);
    const replies = await Promise.all(
      [{}, {}, key('a'), key('a')].map((each) => ask('POST /charges', { n: 1 }, each)),
    );
    expect(new Set(replies.map(({ entry }) => entry)).size).toBe(3);
    expect(new Set(replies.map(({ body }) => body.id)).size).toBe(3);
    expect(replies[3]).toMatchObject({ repeat: true, keyReused: undefined, body: replies[2].body });
    expect((await ask('GET /charges')).body).toHaveLength(3);
  });

  test('says when a key comes with other contents or at another path', async () => {
    const ask = await trialOn(true);
    await ask('POST /charges', { n: 1 }, key('a'));
    expect(await ask('POST /charges', { n: 2 }, key('a'))).toMatchObject({ entry: 1, keyReused: true });
    expect(await ask('POST /refunds', { n: 1 }, key('a'))).toMatchObject({ entry: 2, keyReused: true });
  });

  test('keeps trials apart', async () => {
    const begin = await play(true);
    const [one, other] = [begin(), begin()];
    await one('POST /charges', { n: 1 }, key('a'));
    expect(await other('POST /charges', { n: 2 }, key('a'))).not.toHaveProperty('repeat');
    expect((await other('GET /charges')).body).toMatchObject([{ n: 2 }]);
  });

  test('answers a chat completion with the scripted model, and logs no write', async () => {
    const ask = await trialOn(true);
    const reply = await ask('POST /v1/chat/completions', {
      model: 'm',
      messages: [{ role: 'user', content: 'Hi' }],
    });
    expect([reply.body.choices[0].message.content, reply.entry]).toEqual([
      'This is a scripted model.',
      undefined,
    ]);
  });

  test('gives back a file that was put', async () => {
    const ask = await trialOn(true);
    await ask('PUT /bucket/a.txt', 'some words', { 'content-type': 'text/plain' });
    expect((await ask('GET /bucket/a.txt')).body).toBe('some words');
  });

  test("takes the suite's word, which is not made up, and still shows the trial's writes", async () => {
    const replies = {
      'POST /charges': { status: 'paid' },
      'GET /charges': { data: [] },
      'GET /rooms/:id': 404,
    };
    const ask = await trialOn({ replies });
    const charge = await ask('POST /charges', { order: TRIAL });
    expect(charge.body).toEqual({ id: expect.any(String), order: TRIAL, status: 'paid' });
    expect(charge.madeUp).toBeUndefined();
    expect((await ask(`GET /charges?order=${TRIAL}`)).body.data).toEqual([charge.body]);
    expect((await ask('GET /charges?order=other')).body.data).toEqual([]);
    expect((await ask('GET /rooms/blue')).status).toBe(404);
    expect((await ask('PUT /rooms/blue', { beds: 2 })).madeUp).toBe(true);
    expect(await ask('GET /rooms/blue')).toMatchObject({ status: 200, body: { beds: 2 } });
  });

  test.each([null, false])("gives %s as a whole body, as a database's function may", async (body) => {
    const ask = await trialOn({ replies: { 'POST /rpc/last_error': body } });
    expect(await ask('POST /rpc/last_error', { order: TRIAL })).toMatchObject({ status: 200, body });
  });

  test('marks a made-up read as stale only if a write bears on it', async () => {
    const ask = await trialOn(true);
    await ask('POST /charges', { order: TRIAL });
    expect(await ask(`GET /search?q=order:${TRIAL}`)).toMatchObject({ madeUp: true, stale: true });
    expect(await ask('GET /settings')).toMatchObject({ madeUp: true, stale: undefined });
  });
});

describe('an OpenAPI document', () => {
  const document = fixture('hosted/payments.yaml');

  test('gives replies of the documented form, and reads follow writes', async () => {
    const ask = await trialOn(document);
    expect((await ask(`GET /v1/charges?order=${TRIAL}`)).body).toEqual({ data: [], has_more: false });
    const { body, ...made } = await ask('POST /v1/charges', `order=${TRIAL}&amount=5`);
    expect(made).toMatchObject({ status: 201, sampled: true });
    expect(body).toEqual({
      id: expect.stringMatching(/^ch_(?!1234567890)/),
      order: TRIAL,
      amount: 5,
      status: 'succeeded',
    });
    await ask(`PATCH /v1/charges/${body.id}`, { amount: 7 });
    const listed = await ask(`GET /v1/charges?order=${TRIAL}&limit=10`);
    expect([listed.body.data, listed.madeUp]).toEqual([[{ ...body, amount: 7 }], undefined]);
    await ask(`DELETE /v1/charges/${body.id}`);
    expect((await ask(`GET /v1/charges/${body.id}`)).status).toBe(404);
    const shipment = await ask('POST /v1/shipments', {});
    expect(shipment.headers.location).toBe(`/v1/shipments/${shipment.body.shipmentId}`);
  });

  test('does not claim to know what it cannot', async () => {
    const ask = await trialOn(document);
    for (const line of ['GET /v1/charges/ch_0000001', 'GET /v1/charges', 'POST /v1/payouts'])
      expect([line, (await ask(line)).madeUp]).toEqual([line, true]);
    const { id } = (await ask('POST /v1/charges', { order: TRIAL })).body;
    expect((await ask('GET /v1/charges?colour=blue')).stale).toBe(true);
    await ask('POST /v1/refunds', { charge: id });
    expect((await ask(`GET /v1/charges/${id}`)).stale).toBe(true);
  });

  test('ends the run at a schema that cannot be sampled', async () => {
    const paths = { '/pings': { post: { responses: { 200: { schema: { properties: { ok: null } } } } } } };
    const errors = [];
    const begin = await play(file({ swagger: '2.0', paths }, 'json'), (error) => errors.push(error.message));
    await expect(begin()('POST /pings', {})).rejects.toThrow();
    expect(errors).toEqual([expect.stringContaining('has no usable reply to POST /pings')]);
  });

  test('may be of version 2, in JSON, and refer to another file', async () => {
    const schema = { $ref: file({ type: 'object', properties: { ok: { type: 'boolean' } } }, 'json') };
    const paths = { '/pings': { post: { responses: { 200: { schema } } } } };
    const ask = await trialOn(file({ swagger: '2.0', host: HOST, basePath: '/v2', paths }, 'json'));
    expect((await ask('POST /v2/pings', {})).body).toEqual({ ok: true });
  });
});

describe('a recording', () => {
  const charge = { id: 'ch_3Nq8x7Lw01', order: OLD, amount: 1200, status: 'paid' };
  const calls = [
    [`GET /charges?order=${OLD}`, undefined, { data: [] }],
    ['POST /charges', { order: OLD, amount: 1200 }, { error: 'busy' }, 503],
    ['POST /charges', { order: OLD, amount: 1200 }, charge],
    ['POST /charges', { order: 't99aa11bb22cc', amount: 1200, card: 'declined' }, { error: 'declined' }, 402],
    [`GET /charges/${charge.id}`, undefined, { ...charge, status: 'pending' }],
    [`GET /charges/${charge.id}`, undefined, charge],
    ['POST /refunds', { charge: charge.id }, { id: 77, charge: charge.id }],
    [`GET /charges/${charge.id}`, undefined, { ...charge, status: 'refunded' }],
  ];

  test("answers with the trial's own values and fresh ids, as the service did after the same writes", async () => {
    const ask = await trialOn(recording(...calls));
    const { body } = await ask('POST /charges', { order: TRIAL, amount: 1200 });
    expect(body).toEqual({ ...charge, order: TRIAL, id: expect.stringMatching(/^ch_(?!3Nq8)\w{10}$/) });
    const status = async () => (await ask(`GET /charges/${body.id}`)).body.status;
    expect([await status(), await status(), await status()]).toEqual(['pending', 'paid', 'paid']);
    const refund = (await ask('POST /refunds', { charge: body.id })).body;
    expect([refund.charge, refund.id > 77]).toEqual([body.id, true]);
    expect((await ask(`GET /charges/${body.id}`)).body).toEqual({ ...body, status: 'refunded' });
  });

  test('shows a write in a list that was recorded before it', async () => {
    const ask = await trialOn(recording(...calls));
    const { body } = await ask('POST /charges', { order: TRIAL, amount: 1200 });
    const listed = await ask(`GET /charges?order=${TRIAL}`);
    expect([listed.body, listed.madeUp]).toEqual([{ data: [body] }, undefined]);
  });

  test('does not vouch for a thing that changes by itself, after other writes than were recorded', async () => {
    const ask = await trialOn(recording(calls[2], calls[4]));
    await ask('POST /charges', { order: TRIAL, amount: 1200 });
    const { body } = await ask('POST /charges', { order: TRIAL, amount: 1200 });
    expect((await ask(`GET /charges/${body.id}`)).stale).toBe(true);
  });

  test('leaves out of a list what only the recorded saga made', async () => {
    const ask = await trialOn(
      recording(calls[2], [`GET /charges?order=${OLD}`, undefined, { data: [charge] }]),
    );
    expect((await ask(`GET /charges?order=${TRIAL}`)).body).toEqual({ data: [] });
  });

  test('refuses the request that was refused, and owns up to what it lacks', async () => {
    const ask = await trialOn(recording(...calls, [`GET /find?q=${OLD}`, undefined, { hits: 1 }]));
    const declined = await ask('POST /charges', { order: TRIAL, amount: 1200, card: 'declined' });
    expect([declined.status, declined.entry]).toEqual([402, undefined]);
    expect((await ask('POST /payouts', {})).madeUp).toBe(true);
    expect((await ask(`GET /find?q=${TRIAL}`)).stale).toBe(true);
  });

  test('takes a masked id for an id', async () => {
    const id = '*'.repeat(20);
    const ask = await trialOn(
      recording(
        ['POST /jobs', {}, { id }],
        [`POST /jobs/${id}/stop`, {}, {}],
        [`GET /jobs/${id}`, undefined, { id, n: 0 }],
      ),
    );
    const { body } = await ask('POST /jobs', {});
    await ask(`POST /jobs/${body.id}/stop`, {});
    const job = await ask(`GET /jobs/${body.id}`);
    expect([body.id === id, job.body, job.madeUp]).toEqual([false, { id: body.id, n: 0 }, undefined]);
  });

  test("does not answer one GraphQL operation with another's reply", async () => {
    const mutation = (name) => ({ query: `mutation { ${name} { id } }` });
    const ask = await trialOn(
      recording(['POST /graphql', mutation('book'), { data: { book: { id: 'b-100001' } } }]),
    );
    expect((await ask('POST /graphql', mutation('book'))).body.data.book.id).toMatch(/^b-(?!100001)/);
    expect((await ask('POST /graphql', mutation('cancel'))).madeUp).toBe(true);
  });
});

test.each([
  ['a missing file', () => 'none.har', 'there is no such file'],
  ['cut-off JSON', () => file(`{"log": {"entries": [${'{},\n'.repeat(2000)}`), 'JSON'],
  ['many bad entries', () => file({ log: { entries: Array(500).fill({}) } }), 'at log.entries[0].request'],
  ['an empty recording', () => recording(), 'it has no entries'],
  [
    'other hosts',
    () => recording(['GET https://a.test/', undefined, {}], ['GET https://b.test/', undefined, {}]),
    'a.test, b.test',
  ],
  ['bad YAML', () => file(`openapi: 3.0.0\npaths:\n  /a: [\n${' x: 1\n'.repeat(99)}`, 'yaml'), /\(\d+:\d+\)/],
  [
    'a loose reference',
    () => file({ openapi: '3.0.0', paths: { '/a': { $ref: '#/nowhere' } } }, 'json'),
    'nowhere',
  ],
  [
    'a remote reference',
    () => file({ openapi: '3.0.0', paths: { $ref: 'https://a.test/a' } }, 'json'),
    'a.test',
  ],
  [
    'a bad operation',
    () => file({ openapi: '3.0.0', paths: { '/a': { get: 5 } } }, 'json'),
    'paths["/a"].get',
  ],
  ['another kind of file', () => file({ name: 'x' }, 'json'), 'neither a HAR recording'],
  ['an unset variable', () => '${PAYMENTS_URL}', 'the suite sets no PAYMENTS_URL'],
  ['a mock on an undeclared host', () => 'https://mock.test', 'add it to hosts'],
])('%s gets an error of at most five lines that names the cause', async (_, source, cause) => {
  const { message } = await play(source()).catch((error) => error);
  expect(message).toMatch(cause);
  expect(message).toContain(HOST);
  expect(message.split('\n').length).toBeLessThanOrEqual(5);
});

test('the most exact key wins, and a wildcard covers neither this machine nor a declared host', () => {
  const names = ['*', '*.pay.test', 'eu.pay.test', 'localhost:4010'];
  const nameOf = (host, port = 443) => standInName(names, { host, port }, ['real.test']);
  expect(
    ['eu.pay.test', 'us.pay.test', 'b.test', 'real.test', 'localhost'].map((host) => nameOf(host)),
  ).toEqual([...['eu.pay.test', '*.pay.test', '*', undefined, undefined]]);
  expect(nameOf('127.0.0.1', 4010)).toBe('localhost:4010');
});

test.each([
  [{ 'https://a.test': true }, 'not a URL'],
  [{ 'a.test': false }, "a mock's URL"],
  [{ 'a.test': { replies: { '/charges': {} } } }, /POST \/v1\/charges|replies/],
])('the suite may not have standIns: %j', (given, cause) => {
  expect(standInsSchema.safeParse(given).error.message).toMatch(cause);
});
