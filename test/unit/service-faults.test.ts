import { describe, expect, test } from 'vitest';
import { wordsAt } from '../../dist/chaos/core/fault-settings.js';
import { addedField } from '../../dist/chaos/faults/service/added-field.js';
import { partialBatch } from '../../dist/chaos/faults/service/partial-batch.js';
import { pendingReply } from '../../dist/chaos/faults/service/pending-reply.js';
import { staleRead } from '../../dist/chaos/faults/service/stale-read.js';
import { at } from '../support/journals.ts';

const [CLEAN, TRIAL] = ['t0123456789ab', 'tba9876543210'];
const ADDED = 'added_by_saga_chaos';
const bytes = (data) => Buffer.from(typeof data === 'string' ? data : (JSON.stringify(data) ?? ''));
const parsed = ({ body }) => (body.length > 0 ? JSON.parse(body) : undefined);

/**
 * A trial's calls to a service, which answers with its body or with `[status, body, headers]`.
 * With a `fault`, `point` is the call that it lands on.
 */
function trialOn(service, kind, { fault, words = {}, trial = fault ? TRIAL : CLEAN } = {}) {
  const [earlier, received, offers] = [[], [], []];
  const stage = { trial, earlier, words };
  const player = fault && kind.play(fault, stage);
  function serve(request) {
    received.push(request);
    const given = service(parsed(request), request);
    const [status, body, headers = {}] = typeof given?.[0] === 'number' ? given : [200, given];
    return { status, headers, body: bytes(body) };
  }
  const sender =
    (hook) =>
    async (line, body, { key, clockMs = 0 } = {}) => {
      const [method, path] = line.split(' ');
      const headers = key ? { 'idempotency-key': key } : {};
      const point = at('act', 1, { call: `${method} /${path.split(/[/?]/)[1]}`, nth: 1 });
      const asked = {
        method,
        path,
        headers,
        body: bytes(body),
        at: point,
        origin: 'http://shop',
        reads: method === 'GET',
        clockMs,
      };
      let reply;
      const forward = async (changes) => (reply = (!changes && reply) || serve({ ...asked, ...changes }));
      const rewritten = await player?.[hook]({ ...asked, forward, aside: async (request) => serve(request) });
      const told = rewritten ?? (await forward());
      if (reply) {
        offers.push(...kind.offers({ ...asked, reply }, stage));
        earlier.push({ ...asked, reply });
      }
      return { ...told, data: parsed(told) };
    };
  return { call: sender('elsewhere'), point: sender('atPoint'), received, offers };
}

async function offersOf(kind, service, calls, words?) {
  const trial = trialOn(service, kind, { words });
  for (const call of calls) await trial.call(...call);
  return trial.offers;
}

test.each([
  [true, {}],
  [false, undefined],
  [['POST /char*'], {}],
  [['pay'], {}],
  [['refund'], undefined],
  [{ 'POST /charges': false, '*': true }, undefined],
  [{ pay: { failed: 'declined' } }, { failed: 'declined' }],
])('the setting %j gives a charge the words %j', (setting, words) => {
  expect(wordsAt(setting, at('pay', 1, { call: 'POST /charges' }))).toEqual(words);
});

describe('added-field', () => {
  const changed = (reply, body?) =>
    trialOn(() => reply, addedField, { fault: { at: at('act') } }).point('POST /things', body);

  test('reaches nested records and those in lists, and leaves maps and echoes alone', async () => {
    const reply = {
      id: 'a',
      owner: { name: 'Ada', age: 3 },
      lines: [{ count: 1 }],
      rates: { USD: 1, EUR: 'x' },
      stock: { pot: 1, cup: 2 },
      errors: {},
      labels: { team: 'red' },
    };
    expect((await changed(reply, { labels: { team: 'red' } })).data).toEqual({
      ...reply,
      [ADDED]: 'new',
      owner: { name: 'Ada', age: 3, [ADDED]: 'new' },
      lines: [{ count: 1, [ADDED]: 0 }],
    });
  });

  test('keeps a number that JavaScript would round', async () => {
    const { body } = await changed('{"id":12345678901234567890,"price":1.50,"note":"1.50"}');
    expect(body.toString()).toBe(`{"id":12345678901234567890,"price":1.50,"note":"1.50","${ADDED}":"new"}`);
  });

  test("changes a JSON-RPC reply's result, and not its envelope", async () => {
    expect((await changed({ jsonrpc: '2.0', id: 1, result: { tools: [{ name: 'a' }] } })).data).toEqual({
      jsonrpc: '2.0',
      id: 1,
      result: { tools: [{ name: 'a' }], [ADDED]: 'new' },
    });
  });

  test.each([
    ['a list of words', () => ['a'], [['GET /things']]],
    ['an error', () => [404, { error: 'no' }], [['GET /things']]],
    ['a body with a checksum', () => [200, { a: 'b' }, { 'x-amz-crc32': '1' }], [['GET /things']]],
    ["GraphQL's chosen fields", () => ({ data: { a: 'b' } }), [['POST /graphql', { query: '{ a }' }]]],
    [
      "the caller's own document",
      (body) => (body ? '' : { a: 'b' }),
      [['PUT /files/a', { a: 'b' }], ['GET /files/a']],
    ],
  ])('has no point at %s', async (_, service, calls) => {
    expect(await offersOf(addedField, service, calls)).toEqual([]);
  });
});

describe('pending-reply', () => {
  const service = (body, { method, path }) =>
    method === 'POST' && path === '/charges'
      ? [
          201,
          { id: 'ch_1001', order: body.order, status: 'SUCCEEDED', paid: true, client_secret: 'open-sesame' },
          { location: 'http://shop/charges/ch_1001' },
        ]
      : [404, {}];
  async function pending(mode, words?) {
    const offers = await offersOf(pendingReply, service, [['POST /charges', { order: CLEAN }]]);
    const trial = trialOn(service, pendingReply, { fault: offers.find((each) => each.mode === mode), words });
    return { ...trial, offers, first: await trial.point('POST /charges', { order: TRIAL }, { key: 'k' }) };
  }

  test("withholds the write, and answers in the clean trial's form with this trial's values", async () => {
    const { first, received, offers } = await pending('fails');
    expect([received, first.status]).toEqual([[], 201]);
    expect(first.data).toEqual({
      id: expect.stringMatching(/^ch_9\d{5}$/),
      order: TRIAL,
      status: 'PENDING',
      paid: false,
      client_secret: 'hidden',
    });
    expect(first.headers.location).toBe(`http://shop/charges/${first.data.id}`);
    expect(JSON.stringify(offers)).not.toContain('open-sesame');
  });

  test.each([
    ['fails', undefined, ['PENDING', 'FAILED', 'FAILED']],
    ['fails', { pending: 'open', failed: 'declined' }, ['open', 'declined', 'declined']],
    ['succeeds', undefined, ['PENDING', 'SUCCEEDED', 'SUCCEEDED']],
  ])('that %s answers polls that the mock has no route for', async (mode, words, statuses) => {
    const { first, call } = await pending(mode, words);
    for (const status of statuses)
      expect((await call(`GET /charges/${first.data.id}`)).data.status).toBe(status);
  });

  test("leaves another charge's status alone, and lets the failed one be cancelled", async () => {
    const { first, call } = await pending('fails');
    expect((await call('GET /charges/ch_777')).status).toBe(404);
    expect(await call(`POST /charges/${first.data.id}/cancel`)).toMatchObject({
      status: 200,
      data: { status: 'FAILED' },
    });
  });

  test('lets the write through when it is sent again', async () => {
    const { first, call, received } = await pending('fails');
    expect((await call('POST /charges', { order: TRIAL }, { key: 'k' })).data.status).toBe('SUCCEEDED');
    expect([received.length, (await call(`GET /charges/${first.data.id}`)).data.status]).toEqual([
      1,
      'SUCCEEDED',
    ]);
  });

  test.each([
    [{ id: 'a' }, []],
    [{ id: 'a', address: { state: 'Ohio' } }, []],
    [{ status: 200 }, []],
    [{ status: 'success', data: { state: 'paid' } }, ['paid', undefined]],
    [{ refund: { refundStatus: 'Done' } }, ['Done', undefined]],
    [{ status: 'queued' }, ['queued']],
  ])('finds in %j the statuses %j', async (reply, words) => {
    expect(
      (await offersOf(pendingReply, () => reply, [['POST /things', {}]])).map(({ word }) => word),
    ).toEqual(words);
  });
});

describe('partial-batch', () => {
  const ENTRIES = [{ id: 'a' }, { id: 'b' }, { id: 'c' }];
  const ids = ({ items }) => items.map(({ id }) => id);
  const error = expect.any(String);
  async function partial(service, { mode = 'last', words, key } = {} as never) {
    const offers = await offersOf(partialBatch, service, [['POST /batch', { items: ENTRIES }]], words);
    const trial = trialOn(service, partialBatch, { fault: offers.find((each) => each.mode === mode), words });
    return { ...trial, first: await trial.point('POST /batch', { items: ENTRIES }, { key }) };
  }
  const listing = (body) => ({ sent: ids(body), failed: [] });

  test.each([
    ['ids', listing, { sent: ['a', 'b'], failed: ['c'] }],
    ['a bare list', () => ({ errors: [] }), { errors: [{ id: 'c', index: 2, error }] }],
    ['a map', () => ({ errors: {} }), { errors: { c: error } }],
    ['what is unprocessed', () => ({ UnprocessedItems: {} }), { UnprocessedItems: { items: [{ id: 'c' }] } }],
    [
      'a status for each',
      (body) => ids(body).map((id) => ({ id, status: 'ok' })),
      [
        { id: 'a', status: 'ok' },
        { id: 'b', status: 'ok' },
        { id: 'c', status: 'failed', error },
      ],
    ],
    [
      'a count and positions',
      (body) => ({ FailedRecordCount: 0, Records: ids(body).map(() => ({ ShardId: 's' })) }),
      {
        FailedRecordCount: 1,
        Records: [{ ShardId: 's' }, { ShardId: 's' }, expect.objectContaining({ ErrorCode: error })],
      },
    ],
    [
      'a flag and nested codes',
      (body) => ({ errors: false, items: ids(body).map((_id) => ({ create: { _id, status: 201 } })) }),
      {
        errors: true,
        items: [expect.anything(), expect.anything(), { error, create: { _id: 'c', status: 503, error } }],
      },
    ],
  ])('withholds an entry, and reports that in a reply with %s', async (_, service, reply) => {
    const { first, received } = await partial(service);
    expect([received.map((each) => ids(parsed(each))), first.data]).toEqual([[['a', 'b']], reply]);
  });

  test('lists the entry as the suite says', async () => {
    const { first } = await partial(() => ({ skipped: [] }), {
      mode: 'first',
      words: { field: 'skipped', listed: 'id' },
    });
    expect(first.data).toEqual({ skipped: ['a'] });
  });

  test.each([
    [[ENTRIES[2]], 'rest'],
    [ENTRIES, 'whole'],
    [[{ id: 'd' }], undefined],
  ])('knows a further batch of %j for %s', async (items, batch) => {
    expect((await (await partial(listing)).call('POST /batch', { items })).batch).toBe(batch);
  });

  test('completes the batch when all of it comes again under its key', async () => {
    const { call, received } = await partial(listing, { mode: 'first', key: 'k1' });
    expect((await call('POST /batch', { items: ENTRIES }, { key: 'k1' })).data).toEqual({
      sent: ['a', 'b', 'c'],
      failed: [],
    });
    expect([ids(parsed(received[1])), received[1].headers]).toEqual([['a'], { 'idempotency-key': 'k0' }]);
  });

  test('sends the whole batch after all to a service that refuses a part', async () => {
    const { first } = await partial((body) => (body.items.length < 3 ? [422, {}] : listing(body)));
    expect([first.symptom, first.data]).toEqual([undefined, { sent: ['a', 'b', 'c'], failed: [] }]);
  });

  test('has no point where the reply only repeats the list', async () => {
    expect(
      await offersOf(partialBatch, (body) => ({ id: 'o', ...body }), [['POST /orders', { items: ENTRIES }]]),
    ).toEqual([]);
  });
});

describe('stale-read', () => {
  function store() {
    let [made, plan] = [[], 'free'];
    return (body, { method, path }) => {
      if (method === 'POST') return (made = [{ id: 'cus_1001' }])[0];
      if (method === 'PUT') return (({ plan } = body), {});
      return path.startsWith('/plans')
        ? { plan }
        : path === '/customers'
          ? { data: made, total: made.length }
          : made[0];
    };
  }
  const CREATE = ['POST /customers', {}];

  test.each([
    [
      'as an earlier one was',
      (id) => [[`GET /plans/${id}`], [`PUT /plans/${id}`, { plan: 'team' }], [`GET /plans/${id}`]],
      200,
      { plan: 'free' },
    ],
    [
      'as one just before the write was',
      (id) => [[`PUT /plans/${id}`, { plan: 'team' }], [`GET /plans/${id}`]],
      200,
      { plan: 'free' },
    ],
    ['without what was made', () => [CREATE, ['GET /customers']], 200, { data: [], total: 0 }],
    ['with 404 for what was made', () => [CREATE, ['GET /customers/cus_1001']], 404, expect.anything()],
  ])('answers a read %s', async (_, calls, status, data) => {
    const fault = (await offersOf(staleRead, store(), calls(CLEAN))).find(({ onRetry }) => !onRetry);
    const { call, point } = trialOn(store(), staleRead, { fault });
    for (const each of calls(TRIAL).slice(0, -1)) await call(...each);
    expect(await point(...calls(TRIAL).at(-1))).toMatchObject({ status, data, wellFormed: true });
  });

  test.each([
    ['no write', [['GET /customers'], ['GET /customers']], []],
    ['a write of an hour ago', [CREATE, ['GET /customers', undefined, { clockMs: 3_600_000 }]], []],
    ['a write that did not change it', [['GET /plans/1'], CREATE, ['GET /plans/1']], [true]],
  ])('has no point of its own after %s', async (_, calls, onRetry) => {
    expect((await offersOf(staleRead, store(), calls)).map((offer) => offer.onRetry)).toEqual(onRetry);
  });
});
