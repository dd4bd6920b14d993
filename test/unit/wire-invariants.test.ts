import { describe, expect, test } from 'vitest';
import { measure } from '../../dist/chaos/trial/measure-exchange.js';
import { budget } from '../../dist/chaos/invariants/budget.js';
import { validInput } from '../../dist/chaos/invariants/valid-input.js';
import { faultAt } from '../../dist/chaos/faults/fault-at.js';
import { at, journal } from '../support/journals.ts';

const point = (attempt = 1, more) => at('pay', attempt, { call: 'POST /a', nth: 1, ...more });

/** The entries of one call. A status from 400 is an injected one. */
const call = (where, more = {}) => [
  { type: 'call', at: where },
  { type: 'exchange', at: where, spoilt: more.status >= 400, clockMs: 0, bytes: 10, tokens: 0, ...more },
  { type: 'call-ended', at: where },
];
const causes = (invariant, entries, rest) =>
  invariant.check(journal({ entries: entries.flat(), ...rest })).map(({ cause }) => cause);

describe('budget', () => {
  const limits = { calls: 9, tokens: 100, bytes: 50, hops: 1, tries: 3, callMs: 1500 };
  const failing = (attempts, tries) =>
    Array.from({ length: attempts * tries }, (_, index) =>
      call(point(1 + Math.floor(index / tries), { nth: 1 + (index % tries) }), { status: 500 }),
    );
  const ranTwice = (attempt) => ({ type: 'attempt-ran', at: at('pay', attempt), runs: 2 });
  const started = { type: 'attempt-started', at: at('pay') };
  const struck = (where) => ({ type: 'fault-struck', at: where, fault: 0 });
  const paused = call(point(), { status: 429, coolDownMs: 2000 });

  test.each([
    ['all that it allows', [call(point(), { tokens: 100, bytes: 50 })], []],
    ['a token more', [call(point(), { tokens: 60 }), call(point(2), { tokens: 41 })], ['overdrawn']],
    ['a byte more', [call(point(), { bytes: 51 })], ['overdrawn']],
    ['a call more', Array(10).fill(call(point())), ['overdrawn']],
    ["many attempts of Temporal's", failing(8, 1), []],
    ['three tries in one attempt', failing(1, 3), []],
    ['two tries in each of two', failing(2, 2), ['tries']],
    [
      'one try in each run of an attempt that we ran twice',
      [...failing(3, 1), call(point(3, { nth: 2 }), { status: 500 }), ranTwice(3)],
      [],
    ],
    ['four tries in each of those runs', [...failing(1, 8), ranTwice(1)], ['tries']],
    ['tries at a bad 200', Array(4).fill(call(point(), { spoilt: true })), ['tries']],
    [
      'a replica in each of three',
      [1, 2, 3].flatMap((n) => ['a', 'b'].map((origin) => call(point(n), { status: 503, origin }))),
      [],
    ],
    ['a replica inside the cool-down', [paused, call(point(1, { nth: 2 }), { origin: 'b' })], []],
    ['a body that it waits for', [call(point(), { overdueMs: 8000 })], ['deadline']],
    ['a retry after the cool-down', [paused, call(point(2), { clockMs: 2000 })], []],
    ['a retry inside it', [paused, call(point(2), { clockMs: 1000 })], ['cool-down']],
    ['one with only the 429 as a fault', [started, struck(point()), paused, call(point(2))], ['cool-down']],
    ['one after we replaced the failure', [started, paused, struck(at('pay')), call(point(2))], []],
    ['a call that was already under way', [call(point(1, { nth: 2 }), { clockMs: 1 }), paused], []],
    [
      'a retry by a worker that never heard of it',
      [paused, { type: 'attempt-ended', at: at('pay'), result: 'lost' }, call(point(2))],
      [],
    ],
  ])('%s', (_, entries, expected) => {
    expect(causes(budget, entries, { limits })).toEqual(expected);
  });

  test('hops are events, and a loop with no end needs no limit to be found', () => {
    expect(causes(budget, [], { limits, events: [{ committed: ['a', 'b'] }] })).toEqual(['overdrawn']);
    const strikes = (count) => Array(count).fill({ type: 'fault-struck', at: point(), fault: 0 });
    const faults = [{ kind: 'endless-rejection', at: point() }];
    expect([60, 61].map((count) => causes(budget, strikes(count), { faults }))).toEqual([[], ['overdrawn']]);
  });
});

describe('valid-input', () => {
  test.each([
    ["a model's context", [call(point(), { tainted: true, model: true })], {}, ['context']],
    ['a write', [call(point(), { tainted: true })], {}, ['ledger']],
    ['a row', [], { effects: [{ step: 'pay', detail: 'High (saga-chaos-drift)' }] }, ['ledger']],
    ['a search', [call(point(), { tainted: true })], { reads: ['pay'] }, []],
  ])('garbage in %s', (_, entries, rest, expected) => {
    expect(causes(validInput, entries, rest)).toEqual(expected);
  });

  const said = (...roles) => ({ messages: roles.map((role) => ({ role, content: 'saga-chaos-drift' })) });
  test.each([
    ["a tool's result", '/chat/completions', said('tool'), 200, true],
    ["a model's own mistake, shown to it", '/chat/completions', said('assistant', 'user'), 200, false],
    ['a request that was taken', '/charges', said('any'), 201, true],
    ['one that was refused', '/charges', said('any'), 422, false],
  ])('whether %s is tainted', (_, path, body, status, tainted) => {
    const request = { method: 'POST', path, headers: {}, body: Buffer.from(JSON.stringify(body)) };
    expect(measure({ request, reply: { status, headers: {}, body: Buffer.from('{}') } })).toMatchObject({
      tainted,
    });
  });
});

test("an outage hits a client's own retries, and an endless fault every later scheduling", () => {
  const hits = (fault, where) =>
    faultAt([{ at: point(1, { occurrence: 2 }), ...fault }], where, undefined, 3) === 0;
  const places = [1, 2, 3].map((occurrence) => point(1, { occurrence, nth: 2 }));
  expect(places.map((where) => hits({ kind: 'http-500' }, where))).toEqual([false, false, false]);
  expect(places.map((where) => hits({ kind: 'http-500', outage: true }, where))).toEqual([
    false,
    true,
    false,
  ]);
  expect(places.map((where) => hits({ kind: 'endless-rejection' }, where))).toEqual([false, true, true]);
});

test.each([
  ['POST', { 'mcp-session-id': 'a' }, 2000],
  ['DELETE', {}, 2000],
  ['DELETE', { 'mcp-session-id': 'a' }, undefined],
])('after a 429 to a %s with %j, the pause that is owed is %s', (method, headers, owed) => {
  const body = Buffer.alloc(0);
  const rewritten = { status: 429, headers: {}, body, coolDownMs: 2000 };
  const { coolDownMs } = measure({ request: { method, path: '/mcp', headers, body }, rewritten });
  expect(coolDownMs).toBe(owed);
});

test("a stream's tokens are estimated if its client asked for no usage", () => {
  const request = {
    method: 'POST',
    path: '/v1/chat/completions',
    headers: {},
    body: Buffer.from('x'.repeat(400)),
  };
  const body = Buffer.from('data: {"choices":[{"delta":{"content":"Hi"}}]}\n\n');
  const { tokens } = measure({
    request,
    reply: { status: 200, headers: { 'content-type': 'text/event-stream' }, body },
  });
  expect(tokens).toBeGreaterThan(100);
});
