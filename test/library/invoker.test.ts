import { once } from 'node:events';
import { inspect } from 'node:util';
import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { MockActivityEnvironment } from '@temporalio/testing';
import { createInvoker, toolFailureOf } from 'saga-chaos/activity';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { deferred } from '../../dist/chaos/core/wait.js';
import { mcpService, service, sessionlessMcpService } from '../support/tool-servers.ts';

const invoker = (options) => createInvoker({ deadlineMs: 60_000, retryDelayMs: 1, ...options });
const failure = (promise) => promise.then((value) => ({ value }), toolFailureOf);
const OK = [200, { score: 0.9 }];
const schema = z.object({ score: z.number() });

test('a write is tried three times under one key, and needs that key', async () => {
  const { url, requests } = await service([500], (response) => response.destroy(), [503], OK);
  await expect(invoker().invoke({ url })).rejects.toThrow('Give it a `key`');
  expect(await failure(invoker().invoke({ url, key: 'k', body: { a: 1 } }))).toMatchObject({
    error: 'unavailable',
    status: 503,
  });
  expect(requests.map(({ headers, body }) => [headers['idempotency-key'], body])).toEqual(
    Array(3).fill(['k', '{"a":1}']),
  );
});

test("a GET's body stays text in its query", async () => {
  const { url, requests } = await service(OK);
  expect(await invoker().invoke({ url, method: 'GET', body: { q: 'a&b=c', n: [1, 2] }, schema })).toEqual({
    score: 0.9,
  });
  expect(requests[0].url).toBe('/?q=a%26b%3Dc&n=1&n=2');
});

test.each([
  ['a gateway page', [504, `<html>${'x'.repeat(14_000)}`], { error: 'unavailable', status: 504 }, 3],
  ['a redirect', [302, '', { location: '/other' }], { error: 'unavailable', status: 302 }, 3],
  ['cut JSON', [200, '{"score": 0.'], { error: 'malformed' }, 3],
  ['a drifted score', [200, { score: 'High' }], { error: 'malformed' }, 3],
  ['a body over the cap', [200, `"${'x'.repeat(300_000)}"`], { error: 'too-large' }, 1],
  [
    'a refusal',
    [402, { error: { message: 'card declined' } }],
    { error: 'refused', status: 402, reason: 'card declined' },
    1,
  ],
  [
    'a refusal with a comparison',
    [422, { message: 'amount must be > 0 and <= 100' }],
    { error: 'refused', status: 422, reason: 'amount must be > 0 and <= 100' },
    1,
  ],
  ['a refusal in HTML', [400, { error: '<b>no</b>' }], { error: 'refused', status: 400 }, 1],
  [
    'a refusal with a stack',
    [422, { message: 'boom at pay (/app/pay.js:3:1)' }],
    { error: 'refused', status: 422 },
    1,
  ],
])('%s becomes a short failure', async (_, reply, expected, calls) => {
  const { url, requests } = await service(reply);
  expect(await failure(invoker().invoke({ url, key: 'k', schema }))).toEqual({
    ...expected,
    action: expect.any(String),
  });
  expect(requests).toHaveLength(calls);
});

test.each([
  [400, 'Bad token ***', 'refused: 400: Bad token ***'],
  [401, undefined, 'unavailable: 401: Bad token ***'],
])("a %i keeps the service's cause, without the credential in it", async (status, reason, message) => {
  const { url } = await service([status, { message: 'Bad token tok_12345678' }]);
  const headers = { authorization: 'Bearer tok_12345678' };
  const error = await invoker()
    .invoke({ url, key: 'k', headers })
    .catch((thrown) => thrown);
  expect([toolFailureOf(error).reason, error.message]).toEqual([reason, message]);
  expect(inspect(error, { depth: 9 })).not.toContain('tok_');
});

test('a header that cannot be sent is named, and its value is not', async () => {
  const { url } = await service(OK);
  const calling = invoker().invoke({ url, key: 'k', headers: { authorization: 'Bearer tok_1\n2' } });
  await expect(calling).rejects.toThrow(
    /^The header "authorization" has a character that HTTP does not allow$/,
  );
});

test('a plain "OK" will do where no result is wanted', async () => {
  const { url } = await service([200, 'OK', { 'content-type': 'text/plain' }]);
  expect(await invoker().invoke({ url, key: 'k' })).toBe(null);
  expect(await failure(invoker().invoke({ url, key: 'k', schema }))).toMatchObject({ error: 'malformed' });
});

test('the deadline runs to the last byte of a body that trickles, and frees the socket', async () => {
  const closed = deferred();
  const { url } = await service((response) => {
    const trickle = setInterval(() => response.write(' '), 10);
    void once(response, 'close').then(() => closed.resolve(clearInterval(trickle)));
  });
  const calling = invoker({ deadlineMs: 1500, attempts: 1 }).invoke({ url, read: true });
  expect(await failure(calling)).toMatchObject({ error: 'timeout' });
  await closed.promise;
});

describe('Retry-After', () => {
  test('is sat out, unless it is too long for a process', async () => {
    const { url, requests } = await service(
      [429, {}, { 'retry-after': '1' }],
      [429, {}, { 'retry-after': '3600' }],
    );
    expect(await failure(invoker().invoke({ url, read: true }))).toMatchObject({
      error: 'rate-limited',
      retryAfterMs: 3_600_000,
    });
    expect([requests.length, requests[1].at - requests[0].at >= 999]).toEqual([2, true]);
  });

  test("is handed to Temporal in an activity, which makes one attempt; a date counts from the server's clock", async () => {
    const dates = { date: 'Mon, 01 Jan 2001 00:00:00 GMT', 'retry-after': 'Mon, 01 Jan 2001 00:02:00 GMT' };
    const { url, requests } = await service([503, {}, dates]);
    const error = await new MockActivityEnvironment().run(() =>
      invoker()
        .invoke({ url, read: true })
        .catch((thrown) => thrown),
    );
    expect([requests.length, error.nonRetryable, error.nextRetryDelay >= 120_000]).toEqual([1, false, true]);
  });
});

test('only a read falls back on the replica, whose refusal is not final', async () => {
  const [{ url }, replica] = [await service([503]), await service(OK, [404])];
  const call = (more) => failure(invoker({ attempts: 1 }).invoke({ url, replica: replica.url, ...more }));
  expect([await call({ key: 'k' }), replica.requests]).toMatchObject([{ status: 503 }, []]);
  expect([await call({ read: true }), await call({ read: true })]).toMatchObject([
    { value: { score: 0.9 } },
    { status: 503 },
  ]);
});

test('a caller that floods a service leaves room for others, and nobody waits for ever', async () => {
  const release = deferred();
  const { url, requests } = await service((response, { body }) =>
    (body === '"flood"' ? release.promise : Promise.resolve()).then(() =>
      response.setHeader('content-type', 'application/json').end('1'),
    ),
  );
  const shared = invoker({ concurrency: 4, attempts: 1 });
  const call = (caller, more) => failure(shared.invoke({ url, read: true, caller, body: caller, ...more }));
  const flood = Array.from({ length: 20 }, () => call('flood'));
  await expect.poll(() => requests.length).toBe(2);
  expect([await call('other'), await call('flood', { deadlineMs: 20 })]).toMatchObject([
    { value: 1 },
    { error: 'busy' },
  ]);
  expect(requests).toHaveLength(3);
  release.resolve();
  await Promise.all(flood);
  expect(requests).toHaveLength(21);
});

describe.each([false, true])('an MCP tool (JSON replies: %s)', (json) => {
  test('is called again in a new session when its own dies, and leaves none open', async () => {
    let deaths = 1;
    const before = (body, sessions) => body?.method === 'tools/call' && deaths-- > 0 && sessions.clear();
    const { url, calls, sessions } = await mcpService({ json, before });
    const call = (name) => failure(invoker().invoke({ url, mcp: 'score', key: 'k', body: { name }, schema }));
    expect(await call('ada')).toEqual({ value: { score: 0.9 } });
    expect(calls).toEqual([{ name: 'ada', _meta: { 'idempotency-key': 'k' } }]);
    expect(sessions.size).toBe(0);
  });

  test('that throws after its effect is called again under its key, and is never said to have refused', async () => {
    const score = (nth) => (nth === 1 || nth > 2 ? Promise.reject(new Error('Query timed out')) : undefined);
    const { url, calls, sessions } = await mcpService({ json, score });
    const call = () => failure(invoker().invoke({ url, mcp: 'score', key: 'k', body: { name: 'ada' } }));
    expect(await call()).toEqual({ value: { score: 0.9 } });
    expect(await call()).toMatchObject({ error: 'tool-error', reason: 'Query timed out' });
    expect(calls.map(({ _meta }) => _meta['idempotency-key'])).toEqual(Array(5).fill('k'));
    expect(sessions.size).toBe(0);
  });
});

describe("an MCP server's error", () => {
  const NO = { isError: true, content: [{ type: 'text', text: 'no such customer' }] };
  const throwing = (error) => ({ score: () => Promise.reject(error) });
  const downstream = new McpError(ErrorCode.InvalidParams, 'Tool audit not found');
  const stack = new Error('boom\n    at pay (/app/pay.js:3:1)');

  test.each([
    ['is marked as a refusal', { score: () => ({ ...NO, _meta: { refused: true } }) }, {}, 'refused', 1],
    ['isRefusal knows', { score: () => NO }, { isRefusal: ({ text }) => /no such/.test(text) }, 'refused', 1],
    ['isRefusal does not know', { score: () => NO }, { isRefusal: () => false }, 'tool-error', 3],
    ['is about the arguments', {}, { body: { name: 7 } }, 'refused', 0],
    ['is about an unknown tool', {}, { mcp: 'other' }, 'refused', 0],
    ['came from a tool that this one called', throwing(downstream), {}, 'tool-error', 3],
    ["is about the tool's output", { outputSchema: { grade: z.string() } }, {}, 'tool-error', 3],
    ['is about a result that is not MCP', { score: () => ({ content: 'done' }) }, {}, 'malformed', 3],
  ])('that %s', async (_, server, more, error, runs) => {
    const { url, calls } = await mcpService(server);
    const calling = invoker().invoke({ url, mcp: 'score', key: 'k', body: { name: 'ada' }, ...more });
    expect([(await failure(calling)).error, calls.length]).toEqual([error, runs]);
  });

  test('that is no plain line reaches an operator, but no model', async () => {
    const { url } = await mcpService(throwing(stack));
    const error = await invoker({ attempts: 1 })
      .invoke({ url, mcp: 'score', read: true, body: { name: 'ada' } })
      .catch((thrown) => thrown);
    expect(toolFailureOf(error)).toEqual({ error: 'tool-error', action: expect.any(String) });
    expect(error.message).toContain('/app/pay.js');
  });
});

describe('an MCP server that has not been asked for the tool yet', () => {
  const sending = (status, error) => (response, id) =>
    response
      .writeHead(status, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id, error }));
  const call = (url, options) =>
    invoker(options).invoke({ url, mcp: 'score', key: 'k', body: { name: 'ada' } });

  test.each([
    ['a 404', sending(404, { code: -32000, message: 'No route' }), 'No route'],
    ['a 405', sending(405, { code: -32000, message: 'Not here' }), 'Not here'],
    ['an unknown method', sending(200, { code: -32601, message: 'No method' }), 'No method'],
    ['an unknown version', sending(400, { code: -32602, message: 'Only 2031-01-01' }), 'Only 2031-01-01'],
  ])('gives no final no with %s', async (_, send, cause) => {
    const { url } = await service((response, { body }) => send(response, JSON.parse(body).id));
    const error = await call(url, { attempts: 1 }).catch((thrown) => thrown);
    expect([toolFailureOf(error).error, error.nonRetryable]).toEqual(['unavailable', false]);
    expect(error.message).toMatch(new RegExp(`MCP handshake failed.*${cause}`));
  });

  test.each(['notifications/initialized', 'tools/call'])(
    'may lose its session with a 400 to %s',
    async (method) => {
      let failures = 1;
      const lost = sending(400, { code: -32000, message: 'No valid session ID' });
      const before = (body, _, response) => body?.method === method && failures-- > 0 && lost(response, null);
      const { url, calls, sessions } = await mcpService({ before });
      expect([await call(url), calls.length, sessions.size]).toEqual([{ score: 0.9 }, 1, 0]);
    },
  );

  test('is held to the deadline if its stream ends with no answer', async () => {
    const { url } = await service([400], [200, '', { 'content-type': 'text/event-stream' }]);
    expect(await failure(call(url, { attempts: 1, deadlineMs: 500 }))).toMatchObject({ error: 'timeout' });
  });
});

describe('an MCP server of the revision 2026-07-28', () => {
  const call = (url, more) =>
    failure(invoker().invoke({ url, mcp: 'score', key: 'k', body: { name: 'ada' }, ...more }));

  test.each([
    ['plain arguments', z.string()],
    ['an argument that it wants in a header too', z.string().meta({ 'x-mcp-header': 'Name' })],
  ])('runs a tool with %s once, under its key', async (_, name) => {
    const { url, calls } = await sessionlessMcpService({ name });
    expect([await call(url), calls]).toEqual([{ value: { score: 0.9 } }, [{ name: 'ada', key: 'k' }]]);
  });

  test.each([
    ['marks a refusal', () => ({ isError: true, content: [], _meta: { refused: true } }), {}, 'refused', 1],
    ['is sent bad arguments', undefined, { body: { name: 7 } }, 'refused', 0],
    ['lacks the tool', undefined, { mcp: 'other' }, 'refused', 0],
    ['has a tool that throws', () => Promise.reject(new Error('Timed out')), {}, 'tool-error', 3],
  ])('that %s', async (_, score, more, error, runs) => {
    const { url, calls } = await sessionlessMcpService({ score });
    expect([(await call(url, more)).error, calls.length]).toEqual([error, runs]);
  });
});

test('bad settings are named', async () => {
  expect(() => createInvoker({ attempts: 0 })).toThrow('attempts must be a whole number');
  await expect(invoker().invoke({ url: 'payments/charge', read: true })).rejects.toThrow(
    'Expected an http or https URL',
  );
});
