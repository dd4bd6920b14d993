import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { createInvoker, toolFailureOf } from 'saga-chaos/activity';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { deferred } from '../../dist/chaos/core/wait.js';
import { mcpService, service } from '../support/tool-servers.ts';

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['Date'] });
  return () => vi.useRealTimers();
});

const outcome = (promise) =>
  promise.then(
    () => 'ok',
    (error) => toolFailureOf(error).error,
  );

/** `call(what)` is answered with that status, or is reset, or is held until `release`. */
async function guarded(options) {
  const held = deferred();
  const { url, requests } = await service(async (response, { body }) => {
    const what = JSON.parse(body);
    if (what === 'reset') return response.destroy();
    if (what === 'held') await held.promise;
    response.writeHead(what === 'held' ? 200 : what).end('{}');
  });
  const invoker = createInvoker({ deadlineMs: 60_000, attempts: 1, coolDownMs: 1000, ...options });
  const call = (body, more) => outcome(invoker.invoke({ url, read: true, body, ...more }));
  async function repeat(times, ...what) {
    for (let made = 0; made < times; made++) await call(...what);
  }
  return {
    url,
    requests,
    call,
    repeat,
    release: held.resolve,
    states: () => Object.values(invoker.breakers()),
  };
}

test('the quarter of many calls that fail first do not open the breaker', async () => {
  const { call, release, states } = await guarded();
  const calls = Array.from({ length: 60 }, (_, index) => call(index % 4 === 0 ? 'reset' : 'held'));
  expect(await Promise.all(calls.filter((_, index) => index % 4 === 0))).toEqual(
    Array(15).fill('unreachable'),
  );
  expect([states(), await call(200)]).toEqual([[], 'ok']);
  release();
  await Promise.all(calls);
  expect(states()).toEqual([]);
});

test.each([
  [{}, 0, 10],
  [{}, 30, 28],
  [{ failureRate: 0.5, windowCalls: 4 }, 4, 3],
  [{ minimumCalls: 40 }, 0, 40],
  [{ failuresToOpen: 5 }, 30, 5],
])('with %o, after %i good calls, failure number %i opens it', async (options, good, failures) => {
  const { call, repeat, states } = await guarded(options);
  await repeat(good, 200);
  await repeat(failures - 1, 503);
  expect(states()).toEqual([]);
  expect([await call(503), await call(200)]).toEqual(['unavailable', 'circuit-open']);
});

test('a lucky answer does not hide a sick service, except from failuresToOpen', async () => {
  for (const [options, expected] of [
    [{}, ['open']],
    [{ failuresToOpen: 7 }, []],
  ]) {
    const { repeat, states } = await guarded(options);
    await repeat(6, 500);
    await repeat(1, 200);
    await repeat(6, 500);
    expect(states()).toEqual(expected);
  }
});

test('an outage that ends behind one slow call does not open it afterwards', async () => {
  const { call, repeat, release, states } = await guarded();
  const slow = call('held');
  await repeat(12, 503);
  await repeat(5, 200);
  release();
  expect([await slow, states()]).toEqual(['ok', []]);
});

test.each([
  ...[500, 503, 'reset'].map((what) => [what, {}, ['open']]),
  ['held', { deadlineMs: 20 }, ['open']],
  ...[302, 401, 403, 404, 408, 409, 425, 429].map((status) => [status, {}, []]),
  [200, { schema: z.string() }, []],
  [200, { maxBytes: 1 }, []],
])('whether %s with %o is the sign of a sick service', async (what, more, expected) => {
  const { call, states } = await guarded({ minimumCalls: 1 });
  expect([await call(what, more), states()]).toEqual([expect.not.stringMatching(/^ok$/), expected]);
});

test("an MCP tool's error is no such sign", async () => {
  const { url } = await mcpService({ score: () => Promise.reject(new Error('no such customer')) });
  const { call, states } = await guarded({ minimumCalls: 1 });
  expect([await call({ name: 'ada' }, { url, mcp: 'score' }), states()]).toEqual(['tool-error', []]);
});

test('each partition has its own, which closes after two good probes and then starts afresh', async () => {
  let tenant = 'a';
  const { call, repeat, states } = await guarded({ partition: () => tenant });
  const after = (ms, what) => (vi.advanceTimersByTime(ms), call(what));

  await repeat(10, 500);
  expect(await after(999, 200)).toBe('circuit-open');
  tenant = 'b';
  expect(await call(200)).toBe('ok');
  tenant = 'a';
  expect(await Promise.all([after(1, 200), call(200)])).toEqual(['ok', 'circuit-open']);
  expect(states()).toEqual(['probing']);
  expect([await call(500), await after(1999, 200)]).toEqual(['unavailable', 'circuit-open']);
  expect([await after(1, 200), await call(200), states()]).toEqual(['ok', 'ok', []]);
  await repeat(9, 500);
  expect(states()).toEqual([]);
});

test('one that nobody uses is forgotten, and is announced as closed', async () => {
  const heard = [];
  const hear = ({ name, state }) => heard.push(`${name.split(' ')[1]} ${state}`);
  subscribe('saga-chaos:breaker', hear);
  onTestFinished(() => unsubscribe('saga-chaos:breaker', hear));
  let workflow = 'ended';
  const { call, repeat, states } = await guarded({ partition: () => workflow });
  await repeat(10, 500);
  workflow = 'later';
  vi.advanceTimersByTime(599_000);
  expect([await call(200), heard]).toEqual(['ok', ['ended open']]);
  vi.advanceTimersByTime(3000);
  expect([await call(200), states(), heard]).toEqual(['ok', [], ['ended open', 'ended closed']]);
});

test.each([
  [{ failureRate: 80 }, 'failureRate must be above 0 and below 1'],
  [{ failureRate: NaN }, 'failureRate must be above 0 and below 1'],
  [{ windowCalls: 0 }, 'windowCalls must be a whole number'],
  [{ minimumCalls: 40.5 }, 'minimumCalls must be a whole number'],
  [{ minimumCalls: 9, windowCalls: 8 }, 'minimumCalls must not be more than windowCalls'],
  [{ failuresToOpen: 0 }, 'failuresToOpen must be a whole number'],
  [{ failuresToOpen: 5, failureRate: 0.5 }, 'cannot be combined'],
])('%o is refused', (options, message) => {
  expect(() => createInvoker(options)).toThrow(message);
});
