import { describe, expect, test } from 'vitest';
import { driftsOf } from '../../dist/chaos/trial/events/drift.js';
import { LiveEvents } from '../../dist/chaos/trial/events/live-events.js';
import { readEvents } from '../../dist/chaos/trial/events/read-events.js';
import { identify } from '../../dist/chaos/trial/events/identify.js';
import { extend } from '../../dist/chaos/search/candidates.js';
import { confirm } from '../../dist/chaos/search/confirm.js';
import { groupFindings } from '../../dist/chaos/search/findings.js';
import { INVARIANTS } from '../../dist/chaos/invariants/invariants.js';
import { judge } from '../../dist/chaos/invariants/judge.js';
import { faultId } from '../../dist/chaos/core/plan.js';
import { Recorder } from '../../dist/chaos/core/recorder.js';
import { at, attempt, journal } from '../support/journals.ts';

describe('the invariants on events', () => {
  const SOUND = { committed: ['a', 'b', 'x'], applied: ['x', 'a', 'b'], sequences: [['a', 'b'], ['x']] };
  const DIVERGED = { state: { producer: { a: 1 }, consumer: { a: 'High' } } };
  const DEAD = { applied: ['a', 'x'], deadLettered: ['b'] };
  const broken = (events, entries = [], invariants = INVARIANTS) =>
    judge(journal({ events, entries, faults: [{ outage: true }] }), invariants).violations.flatMap(
      ({ invariant, cause, followsFrom }) => (followsFrom ? [] : `${invariant} ${cause}`),
    );

  test.each([
    ['keys that interleave', {}, []],
    ['a visible dead letter', { ...DEAD, ...DIVERGED }, []],
    ['a lost event', { applied: ['b', 'x'], ...DIVERGED }, ['delivered lost']],
    ['an uncommitted one', { applied: ['a', 'b', 'x', 'y'] }, ['delivered uncommitted']],
    ['a late duplicate', { applied: ['a', 'b', 'x', 'a'], ...DIVERGED }, ['once event/']],
    ['a swap within a key', { applied: ['b', 'x', 'a'], ...DIVERGED }, ['ordered events']],
    ['a state that differs', DIVERGED, ['delivered diverged']],
  ])('%s', (_, change, expected) => {
    expect(broken([{ ...SOUND, ...change }])).toEqual(expected);
  });

  test.each([
    ['once', ['a', 'b', 'x', 'a']],
    ['ordered', ['b', 'x', 'a']],
  ])('a state has to converge even if %s is not checked', (off, applied) => {
    const others = INVARIANTS.filter(({ name }) => name !== off);
    expect(broken([{ ...SOUND, ...DIVERGED, applied }], [], others)).toEqual(['delivered diverged']);
  });

  test('a state has to converge once dead letters are redriven', () => {
    expect(broken([{ ...SOUND, ...DIVERGED }], [{ type: 'redriven', events: ['b'] }])).toEqual([
      'delivered diverged',
    ]);
  });

  test('a redrive has to bring back what a fault killed, but not what dies with no fault too', () => {
    const causes = (baseline) =>
      judge(
        journal({
          events: [{ ...SOUND, ...DEAD }],
          entries: [{ type: 'redriven', events: ['b'] }],
          faults: [{ kind: 'event-corrupt' }],
          baseline: { done: [], ...baseline },
        }),
        [INVARIANTS.find(({ name }) => name === 'delivered')],
      ).violations.map(({ cause }) => cause);
    expect([causes({}), causes({ deadLettered: ['b'] })]).toEqual([['left-dead'], []]);
  });

  test('an event that stays pending is no pass', () => {
    const events = [{ ...SOUND, pending: 1 }];
    const accepted = { type: 'event-answered', at: at('a', 1, { event: 'deliver' }), result: 'accepted' };
    expect(broken(events, Array(26).fill(accepted))).toEqual(['delivered resent']);
    expect(judge(journal({ events }), INVARIANTS).undecided).toEqual([expect.stringContaining('pending')]);
  });

  test('with no effects to read, once still judges events', () => {
    const events = [{ ...SOUND, applied: ['a', 'a'] }];
    const once = INVARIANTS.find(({ name }) => name === 'once');
    expect(once.check(journal({ effects: undefined, events }))).toMatchObject([{ cause: 'event/' }]);
  });

  test('poison that is never dead-lettered breaks delivered, though it arrives when healed', () => {
    expect(broken([SOUND], [{ type: 'event-stuck', event: 'a' }])).toEqual(['delivered poison']);
  });

  test('each consumer is judged', () => {
    expect(broken([SOUND, { ...SOUND, consumer: 'audit', applied: [] }])).toEqual(['delivered lost/audit']);
  });

  test.each([
    ['stays one', DEAD, [], undefined, ['dead-letter']],
    ['gets through when redriven', {}, [{ type: 'redriven', events: ['b'] }], undefined, ['dead-letter']],
    ['is not the one that the suite expects', DEAD, [], ['x'], ['dead-letter']],
    ['is expected', DEAD, [], ['b'], []],
  ])('a dead letter with no fault that %s', (_, change, entries, deadLetters, expected) => {
    const { violations } = judge(
      journal({ events: [{ ...SOUND, ...change }], entries, deadLetters }),
      INVARIANTS,
    );
    expect(violations.map(({ cause }) => cause)).toEqual(expected);
  });

  test.each([
    ['one fewer', ['e1'], ['e7', 'e8'], ['never-committed']],
    ['one more, under a new id', ['e1', 'e2', 'e3'], ['e7', 'e8'], ['event/committed']],
    ['one more, of another kind', ['paid-t0123456789ab', 'retried'], ['paid-:id'], []],
    ['as many', ['e1', 'e2'], ['e7', 'e8'], []],
  ])('events beside those of the clean trial: %s', (_, committed, clean, expected) => {
    const causes = (entries) => {
      const baseline = { ...journal().baseline, committed: clean, schedulings: { pay: { all: 1, ok: 1 } } };
      const given = journal({ baseline, entries, events: [{ committed, applied: committed }] });
      return judge(given, INVARIANTS).violations.map(({ cause }) => cause);
    };
    expect(causes([...attempt('pay', { result: 'failed' }), ...attempt('pay', { number: 2 })])).toEqual(
      expected,
    );
    // A saga that went another way may rightly have other events.
    expect(causes([...attempt('pay'), ...attempt('alert')])).toEqual([]);
  });
});

test('data drifts in type and key, and in value only where the suite says how', () => {
  const drifted = (event, invalid) =>
    Object.fromEntries(
      [...driftsOf(Buffer.from(JSON.stringify(event)), invalid)].map(([mode, body]) => [
        mode,
        JSON.parse(body),
      ]),
    );
  expect(drifted({ id: 'e', data: { score: 0.9, tags: ['a'] } }, (data) => ({ ...data, score: 7 }))).toEqual({
    type: { id: 'e', data: { score: 'saga-chaos-drift', tags: [{ 'saga-chaos-drift': 'a' }] } },
    key: { id: 'e', data: { 'saga-chaos-drift-score': 0.9, 'saga-chaos-drift-tags': ['a'] } },
    value: { id: 'e', data: { score: 7, tags: ['a'] } },
  });
  expect(drifted({ id: 'e', score: 1 })).toEqual({
    type: { id: 'e', score: 'saga-chaos-drift' },
    key: { id: 'e', 'saga-chaos-drift-score': 1 },
  });
  expect([drifted({ data: {} }), drifted({ data: null }), drifted('text')]).toEqual([{}, {}, {}]);
});

test("a message with no type is named by its label, less the trial's id", () => {
  expect(identify({ body: Buffer.from([0xff]), label: 'orders.t1.paid' }, 't1').name).toBe('orders.:id.paid');
});

test("a retry whose body has changed is known by its transport's id", () => {
  const ids = (sentAt) =>
    identify({ body: Buffer.from(JSON.stringify({ sentAt })), label: 'paid', transportId: 'm1' }, 't1').ids;
  expect(ids(1).filter((id) => ids(2).includes(id))).toEqual(['paid m1']);
});

test("a trial's events are points, also those that came before its fault in an attempt", () => {
  const event = (name, where, more) => ({ type: 'event', at: at(name, 1, { event: where }), ...more });
  const [started, ...rest] = attempt('pay');
  const entries = [
    event('held', 'publish', { relays: 1 }),
    event('held', 'deliver', { drifts: ['key'] }),
    ...[started, { type: 'fault-struck', at: at('pay'), fault: 0 }, ...rest],
    event('paid', 'deliver'),
  ];
  const faults = [{ kind: 'run-twice', at: at('pay'), side: 'before' }];
  const ids = extend(journal({ entries, faults })).map(({ plan }) => faultId(plan.faults[1]));
  expect(ids.filter((id) => /relay|reorder|corrupt/.test(id))).toEqual([
    'event:publish:held:relay-kill',
    'event:deliver:held:event-reorder',
    'event:deliver:held:event-corrupt.key',
  ]);
});

test("a bystander that does not fail alone gives way as a finding's example", async () => {
  const violations = [{ invariant: 'delivered', cause: 'lost' }];
  const failingTrials = ['latency', 'late-commit'].map((kind) => {
    const trial = {
      id: kind,
      violations,
      faults: [{ fired: true }],
      plan: { faults: [{ kind, at: at('pay') }] },
    };
    return { trial, smallest: trial, invariant: 'delivered' };
  });
  const run = async (_, plans) =>
    plans.map(({ faults }) => ({
      id: faults[0].kind,
      violations: faults[0].kind === 'latency' ? [] : violations,
    }));
  const [finding] = groupFindings(failingTrials, String);
  expect(finding.trial).toBe('latency');
  await confirm({ run }, [[finding, 3]], failingTrials, String);
  expect(finding).toMatchObject({ trial: 'late-commit', reproduced: { times: 3 }, trials: { length: 2 } });
});

test('a fault is moot if another has taken its receiver away, and not if it is the only one', async () => {
  const drop = { kind: 'event-drop', at: at('paid', 1, { event: 'deliver' }), side: 'reply' };
  async function isMoot(faults) {
    let moot = false;
    const injection = (index) => ({ fault: faults[index], fired() {}, unreachable: () => (moot = true) });
    const events = new LiveEvents({
      id: 't1',
      plan: { faults },
      recorder: new Recorder(),
      path: { subscribed: new Set(), consumer: {}, relays: [] },
      injection,
    });
    await events.pass('deliver', { body: Buffer.from('{}'), label: 'paid', forward: async () => undefined });
    return moot;
  }
  expect([await isMoot([drop]), await isMoot([{ kind: 'consumer-kill', at: at('held') }, drop])]).toEqual([
    false,
    true,
  ]);
});

test.each([
  ['is waited for while its consumer restarts', true, ['paid']],
  ['is given up if its consumer is there', false, []],
])('an event that has been tried 300 times in vain %s', async (_, starting, applied) => {
  const [recorder, plan, consumer] = [new Recorder(), { faults: [] }, { starting }];
  const events = new LiveEvents({
    id: 't1',
    plan,
    recorder,
    path: { subscribed: new Set(), consumer, relays: [] },
  });
  for (let tries = 0; tries < 300; tries++)
    await events.pass('deliver', { body: Buffer.from('{}'), label: 'paid', forward: async () => undefined });
  let readings = 0;
  const read = async () => [
    { committed: ['paid'], applied: readings ? ['paid'] : [], pending: readings++ ? 0 : 1 },
  ];
  const suite = { events: read, patienceMs: 60_000, definition: {} };
  const reading = readEvents({ recorder, events, options: { suite, plan, baselines: new Map() } });
  consumer.starting = false;
  expect((await reading)[0].applied).toEqual(applied);
});
