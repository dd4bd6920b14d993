import { once } from 'node:events';
import { MockActivityEnvironment } from '@temporalio/testing';
import { createInvoker, toolFailureOf } from 'saga-chaos/activity';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { deferred } from '../../dist/chaos/core/wait.js';
import { mcpService, service } from '../support/tool-servers.ts';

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

test('the breaker opens after five failures in a row, and closes only after two good probes', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  let status;
  const { url } = await service((response) => response.writeHead(status).end('{}'));
  let tenant = 'a';
  const guarded = invoker({ attempts: 1, coolDownMs: 1000, partition: () => tenant });
  const call = async (given, afterMs = 0) => {
    status = given;
    vi.advanceTimersByTime(afterMs);
    return (await failure(guarded.invoke({ url, read: true }))).error ?? 'ok';
  };

  for (const each of [500, 500, 500, 500, 402, 500, 500, 500, 500]) await call(each);
  expect(guarded.breakers()).toEqual({});
  expect([await call(500), await call(200, 999)]).toEqual(['unavailable', 'circuit-open']);
  tenant = 'b';
  expect(await call(200)).toBe('ok');
  tenant = 'a';
  expect(await Promise.all([call(200, 1), call(200)])).toEqual(['ok', 'circuit-open']);
  expect(Object.values(guarded.breakers())).toEqual(['probing']);
  expect([await call(500), await call(200, 1999)]).toEqual(['unavailable', 'circuit-open']);
  expect([await call(200, 1), await call(200), guarded.breakers()]).toEqual(['ok', 'ok', {}]);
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
    expect(await call('nobody')).toMatchObject({ error: 'refused', reason: 'no such customer' });
    expect(sessions.size).toBe(0);
  });
});

test('bad settings are named', async () => {
  expect(() => createInvoker({ attempts: 0 })).toThrow('attempts must be a whole number');
  await expect(invoker().invoke({ url: 'payments/charge', read: true })).rejects.toThrow(
    'Expected an http or https URL',
  );
});
