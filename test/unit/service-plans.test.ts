// How the faults of services, changes in the world and faults in a second saga are planned and judged.
import { describe, expect, test } from 'vitest';
import { faultId, planSchema, timerPoint } from '../../dist/chaos/core/plan.js';
import { INVARIANTS } from '../../dist/chaos/invariants/invariants.js';
import { verdictOf } from '../../dist/chaos/invariants/verdict.js';
import { lanesOf } from '../../dist/chaos/reports/both-sagas.js';
import { extend } from '../../dist/chaos/search/candidates.js';
import { furtherOrders } from '../../dist/chaos/search/orders.js';
import { isLocal } from '../../dist/chaos/search/operation-state.js';
import { outlineOf } from '../../dist/chaos/search/outline.js';
import { failingStreak } from '../../dist/chaos/trial/failing-streak.js';
import { at } from '../support/journals.ts';
import { against, http, run, Saga, told } from '../support/observed.ts';

const PAY = [http('POST /charges', { key: 'k' })];
const POST = [http('POST /posts', { key: 'p' })];
const CHARGE = at('pay', 1, { call: 'POST /charges', nth: 1 });
const ids = (candidates) => candidates.map(({ plan }) => plan.faults.map(faultId).join('+'));

test("a fault of a service is of no other fault's class, though it leaves no trace in its operation", () => {
  function after(kind) {
    const saga = run('pay', PAY);
    saga.strike(CHARGE, { kind }, {});
    return outlineOf(saga.journal()).operations.get('pay').retried;
  }
  expect(after('slicer')).toBe(after('latency'));
  expect(new Set(['latency', 'added-field', 'stale-read'].map(after)).size).toBe(3);
  const kinds = [
    'added-field',
    'pending-reply',
    'partial-batch',
    'stale-read',
    'message-swap',
    'world-change',
  ];
  expect(kinds.filter((kind) => isLocal({ kind }))).toEqual(['added-field']);
});

test('a write that is usually pending is not withheld from a service whose webhook follows', () => {
  function plans(...entries) {
    const saga = run('pay', PAY);
    saga.add({ type: 'offer', at: CHARGE, kind: 'pending-reply', mode: 'fails', mayAwaitMessage: true });
    saga.entries.push(...entries);
    return ids(extend(saga.journal(), { 'pending-reply': true })).filter((id) => id.includes('pending'));
  }
  expect(plans()).toEqual(['pay:post-charges:pending-reply.fails']);
  expect(plans({ type: 'message', at: at('paid', 1, { event: 'signal' }) })).toEqual([]);
});

test('a saga that waits for a message after "pending" gets no verdict', () => {
  function waiting(kind) {
    const saga = run('pay', PAY);
    saga.strike(CHARGE, { kind }, { decisive: true });
    saga.add({ type: 'stuck', cause: 'silent/workflow', reason: 'nothing happened' });
    return told(against(run('pay', PAY), saga, 'unfinished'));
  }
  expect([waiting('pending-reply'), waiting('stale-read')]).toEqual([
    ['inconclusive'],
    ['terminates/silent/workflow'],
  ]);
});

test('failures on a reply that has changed for good are a streak, and those under a passing fault are not', () => {
  function streak(traits) {
    const saga = new Saga();
    for (let attempt = 1; attempt <= 3; attempt++) {
      saga.run('pay', PAY, { throws: true });
      saga.strike({ ...CHARGE, attempt }, { kind: 'added-field' }, traits);
    }
    return failingStreak(saga, 3)?.failures;
  }
  expect([streak({ permanent: true }), streak({})]).toEqual([3, undefined]);
});

describe('a change in the world', () => {
  const suite = { steps: { pay: 'refund', post: null }, harmless: [], changes: ['it is deleted'] };
  const clean = () => run('pay', PAY).run('post', POST);
  function changed(go, outcome = 'completed', steps = suite.steps) {
    const saga = run('pay', PAY);
    saga.strike(
      timerPoint(1),
      { kind: 'world-change', mode: 'it is deleted' },
      { decisive: true, reorders: true },
    );
    return told(against(clean(), go(saga), outcome, { ...suite, steps }));
  }
  const refund = (saga) => saga.run('refund', [http('POST /refunds')]);

  test('is planned before each attempt and during each timer', () => {
    const saga = run('pay', PAY);
    saga.add({ type: 'timer-fired' });
    const plans = ids(extend(saga.run('post', POST).journal('completed', suite)));
    expect(plans.filter((id) => id.includes('world-change'))).toEqual([
      'pay:world-change.before.it%20is%20deleted',
      'timer:wait:world-change.it%20is%20deleted',
      'post:world-change.before.it%20is%20deleted',
    ]);
  });

  test('lets a saga stop short, or find nothing to do, if it leaves nothing to undo', () => {
    const steps = { pay: null, post: null };
    expect(changed(refund, 'compensated')).toEqual([]);
    expect(changed((saga) => saga, 'completed', steps)).toEqual([]);
    expect(changed((saga) => saga.run('post', [http('GET /posts')]), 'completed', steps)).toEqual([]);
  });

  test('does not let it keep a charge for nothing', () => {
    expect(changed((saga) => saga)).toEqual(['atomic/missing/post']);
    expect(changed((saga) => saga.run('post', [http('GET /posts')]))).toEqual(['atomic/missing/post']);
  });
});

describe('two sagas', () => {
  const suite = { steps: { pay: 'refund', post: null } };
  const clean = () => run('pay', PAY).run('post', POST);
  const IN_SECOND = { kind: 'fail', at: at('pay'), side: 'after', second: true };
  function both(second, ...faults) {
    const first = run('pay', PAY);
    first.strike(
      at('post'),
      { kind: 'second-saga', side: 'before', mode: 'default' },
      { decisive: true, reorders: true },
    );
    const held = first.entries.length;
    first.run('post', POST).faults.push(...faults);
    for (const entry of first.entries.slice(held)) entry.ms = 10;
    return {
      ...against(clean(), first, 'completed', suite),
      second: { ...against(clean(), second, 'completed', suite), isSecond: true },
    };
  }
  const retried = (calls) => run('pay', calls, { fault: 'fail.after' }).run('pay', calls).run('post', POST);

  test('get a fault in either', () => {
    const candidates = furtherOrders(both(clean()), clean().journal('completed', suite));
    expect(ids(candidates).map((id) => id.split('+')[1] ?? 'pause')).toEqual([
      'pause',
      'post:fail.after',
      'second:pay:fail.after',
      'second:pay:refuse.before',
      'second:post:fail.after',
      'second:post:refuse.before',
    ]);
    for (const { plan } of candidates) expect(planSchema.parse(plan)).toEqual(plan);
  });

  test('pass only if the fault in the second fired there, and broke nothing', () => {
    const verdict = (second) => verdictOf(both(second, IN_SECOND), INVARIANTS);
    expect([verdict(retried(PAY)).verdict, verdict(clean()).verdict]).toEqual(['passed', 'skipped']);
    expect(verdict(retried([http('POST /charges')])).violations[0]).toMatchObject({
      invariant: 'once',
      inSecond: true,
    });
  });

  test('are drawn in one order of events, each with its own faults and violations', () => {
    const violation = { invariant: 'once', cause: 'pay', inSecond: true };
    const lanes = lanesOf(both(retried(PAY), IN_SECOND), [violation], () => undefined);
    const bars = lanes.flatMap(({ name, second, bars }) =>
      bars.map(({ from }) => [from, `${second ? 2 : 1} ${name}`]),
    );
    expect(bars.sort(([a], [b]) => a - b).map(([, name]) => name)).toEqual([
      '1 pay',
      '2 pay',
      '2 pay',
      '2 post',
      '1 post',
    ]);
    expect(lanes.filter(({ broke }) => broke.length > 0)).toMatchObject([
      { name: 'pay', second: true, faults: [{ fault: 1 }] },
    ]);
  });
});
