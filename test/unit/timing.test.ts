import { describe, expect, test } from 'vitest';
import { faultId, planSchema } from '../../dist/chaos/core/plan.js';
import { Recorder } from '../../dist/chaos/core/recorder.js';
import { VirtualClock } from '../../dist/chaos/engines/simulated/virtual-clock.js';
import { INVARIANTS } from '../../dist/chaos/invariants/invariants.js';
import { judge } from '../../dist/chaos/invariants/judge.js';
import { accountOf } from '../../dist/chaos/operations/account.js';
import { leftToChance } from '../../dist/chaos/operations/other-way.js';
import { timingNotes } from '../../dist/chaos/run/timing-notes.js';
import { extend } from '../../dist/chaos/search/candidates.js';
import { baselineOf } from '../../dist/chaos/operations/baseline.js';
import { bothOrders } from '../../dist/chaos/search/event-order.js';
import { furtherOrders } from '../../dist/chaos/search/orders.js';
import { suiteSchema } from '../../dist/chaos/suite/suite-schema.js';
import { Holds } from '../../dist/chaos/trial/timing/holds.js';
import { at, attempt, journal } from '../support/journals.ts';

const SIGNAL = at('go', 1, { event: 'signal' });
const DELAY = { kind: 'message-delay', at: SIGNAL, mode: 'last' };

const MARKS = {
  sent: { type: 'message', at: SIGNAL, ms: 0 },
  accepted: { type: 'message-answered', at: SIGNAL, result: 'accepted' },
  closed: { type: 'message-answered', at: SIGNAL, result: 'closed' },
  held: { type: 'fault-struck', at: SIGNAL, fault: 0, decisive: true, reorders: true },
  freed: { type: 'fault-fired', fault: 0 },
  timer: { type: 'timer-fired' },
  continued: { type: 'run-closed', workflow: 'order', how: 'continued', handlers: [], children: [] },
};

/** Any word that is not a mark is an activity, which follows from those before it. */
function trial(text, more) {
  const words = text.split(' ');
  const entries = words.flatMap(
    (word, index) => MARKS[word] ?? attempt(word, { follows: words.slice(0, index) }),
  );
  return journal({ entries, ...more });
}

const timingIds = (candidates) =>
  candidates
    .map(({ plan }) => plan.faults.map(faultId).join('+'))
    .filter((id) => /slow-a|message-|timer-|second-/.test(id));

describe('the plans', () => {
  test('of a saga with no branch, timer or message have no timing fault', () => {
    expect(timingIds(extend(trial('reserve pay ship')))).toEqual([]);
  });

  test('hold each branch, and then fail the other', () => {
    const entries = [
      ...attempt('reserve'),
      ...attempt('pay'),
      ...attempt('ship', { follows: ['reserve', 'pay'] }),
    ];
    const clean = journal({ entries });
    const singles = extend(clean).filter(({ plan }) => plan.faults[0].kind === 'slow-attempt');
    expect(timingIds(singles)).toEqual(['reserve:slow-attempt.before', 'pay:slow-attempt.before']);
    expect(timingIds(furtherOrders({ ...clean, plan: singles[0].plan }, clean))).toEqual([
      'reserve:slow-attempt.before+pay:refuse.before',
    ]);
  });

  test('move a message both ways, and resend it only when asked to', () => {
    const clean = trial('reserve sent accepted pay');
    expect(timingIds(extend(clean))).toEqual(['reserve:slow-attempt.after', 'signal:go:message-delay.last']);
    expect(timingIds(extend(clean, { 'message-duplicate': true }))).toContain(
      'signal:go:message-duplicate.at-once',
    );
  });

  test('deliver a message at each moment that its longest delay went through', () => {
    const late = trial('sent held reserve timer release freed closed', { faults: [DELAY] });
    const plans = furtherOrders(late, trial('sent accepted reserve pay'));
    expect(timingIds(plans)).toEqual([
      'signal:go:message-delay.until-reserve',
      'signal:go:message-delay.until-release',
      'signal:go:message-delay.timers-0',
      'signal:go:message-delay.last+reserve:refuse.before',
    ]);
    for (const { plan } of plans) expect(planSchema.parse(plan)).toEqual(plan);
  });
});

describe('a saga whose message was moved', () => {
  const baseline = baselineOf(trial('sent accepted reserve pay ship'));
  function broken(text, ledger, outcome = 'completed') {
    const moved = trial(text, { faults: [DELAY], baseline, ledger, outcome });
    const { violations } = judge(moved, INVARIANTS);
    return violations.map(({ invariant }) => invariant);
  }

  test.each([
    [
      'may roll back once its wait has run out',
      'sent held reserve timer release freed closed',
      '+reserve -reserve',
      'compensated',
      [],
    ],
    [
      'may not leave a step behind then',
      'sent held reserve timer freed closed',
      '+reserve',
      'compensated',
      ['atomic', 'honest'],
    ],
    [
      'may not stop short and claim to have completed',
      'sent held reserve timer freed closed',
      '+reserve',
      'completed',
      ['atomic', 'honest'],
    ],
    ['may go past a step', 'sent held reserve timer ship freed closed', '+reserve +ship', 'completed', []],
    [
      'may not lose it at continue-as-new',
      'sent held reserve freed accepted ship continued',
      '+reserve +ship',
      'completed',
      ['atomic', 'honest'],
    ],
    [
      'may not sit out its wait when it came in time',
      'sent held reserve freed accepted timer release',
      '+reserve -reserve',
      'compensated',
      ['recovers'],
    ],
  ])('%s', (_, text, ledger, outcome, invariants) => {
    expect(broken(text, ledger, outcome)).toEqual(invariants);
  });

  test('has its order shown beside the clean one', () => {
    expect(
      bothOrders(trial('sent accepted pay'), trial('sent held timer freed closed', { faults: [DELAY] })),
    ).toEqual({
      clean: ['signal go', 'pay'],
      trial: ['timer', 'signal go (too late)'],
    });
  });
});

test('an attempt that is held for a late message is not taken for a slow one', () => {
  const faults = [{ kind: 'message-delay', at: SIGNAL, until: at('reserve') }];
  const baseline = baselineOf(trial('sent accepted reserve pay ship'));
  const given = { faults, baseline, ledger: '+reserve -reserve', outcome: 'compensated' };
  const late = trial('sent held reserve freed accepted timer release', given);
  late.entries.find(({ type }) => type === 'attempt-ended').ms = 5000;
  expect(judge(late, INVARIANTS)).toMatchObject({ violations: [{ invariant: 'recovers' }], undecided: [] });
});

test('a saga that completes without waiting for a slow branch is not excused its steps', () => {
  const faults = [{ kind: 'slow-attempt', at: at('reserve'), side: 'before' }];
  const baseline = baselineOf(trial('reserve pay ship'));
  const slow = trial('held ship freed reserve', { faults, baseline, ledger: '+ship +reserve' });
  expect(judge(slow, INVARIANTS).violations[0].cause).toBe('missing/pay');
});

test.each([
  ['compensated', ['pay', 'ship']],
  ['terminated', []],
  ['timed-out', []],
])('a reordered saga that is %s has gone past %j', (outcome, bypassed) => {
  const baseline = baselineOf(trial('reserve pay ship'));
  const faults = [{ kind: 'slow-attempt', at: at('release'), side: 'before' }];
  const undone = trial('reserve held freed release', {
    faults,
    baseline,
    outcome,
    ledger: '+reserve -reserve',
  });
  expect(accountOf(undone).bypassed).toEqual(bypassed);
});

test('a rollback that begins before the news of a branch has come is a race, and one that begins after it is not', () => {
  const undoAfter = (follows) =>
    journal({ entries: [...attempt('reserve'), ...attempt('pay'), ...attempt('refund', { follows })] });
  expect([leftToChance(undoAfter(['pay'])), leftToChance(undoAfter(['pay', 'reserve']))]).toEqual([
    true,
    false,
  ]);
});

test('what the second saga breaks is a violation of the trial', () => {
  const second = journal({ ledger: '+reserve +pay +pay +ship' });
  expect(judge(journal({ second }), INVARIANTS).violations).toMatchObject([
    { invariant: 'once', inSecond: true },
  ]);
});

test("a hold outlasts the timers that it asks for, but none beyond the workflow's own time-out", async () => {
  const holds = new Holds({
    recorder: new Recorder(),
    timersPassed: () => 0,
    leftMs: () => 5000,
    expectsMessage: () => false,
  });
  const held = holds.add({ outlasts: () => true });
  expect([await holds.move(1000), holds.any]).toEqual([false, true]);
  expect([await holds.move(6000), await held]).toEqual([true, { idle: true, timers: 0 }]);
});

test("the simulator's clock skips to a timer without timing a held attempt out", () => {
  const [clock, fired] = [new VirtualClock(() => {}), []];
  clock.set({
    kind: 'limit',
    at: clock.now + 600_000,
    fire: () => fired.push('time-out'),
    paused: () => true,
  });
  clock.set({ kind: 'timer', at: clock.now + 3_600_000, fire: () => fired.push('timer') });
  clock.skip();
  clock.stop();
  expect(fired).toEqual(['timer']);
});

test('the summary names the kinds of resending that are off', () => {
  const notes = (faults, text) => timingNotes({ definition: { faults } }, [trial(text)]);
  expect(notes({}, 'pay')).toEqual([expect.stringMatching(/faults: start-duplicate\.$/)]);
  expect(notes({ 'start-duplicate': true }, 'sent pay')).toEqual([
    expect.stringMatching(/faults: message-duplicate\.$/),
  ]);
  expect(notes({ 'start-duplicate': true }, 'pay')).toEqual([]);
});

test.each([
  [{ start: { workflowRunTimeout: 'soon' } }, 'Expected a duration'],
  [{ start: { signalArgs: () => [] } }, 'signalArgs needs signal'],
  [{ start: { signal: 'go', workflowIdConflictPolicy: 'FAIL' } }, 'does not take the conflict policy FAIL'],
  [{ together: ['a', 'b'] }, 'Expected the names of two inputs'],
])('a suite with %j is refused', (keys, message) => {
  const suite = {
    workflowsPath: 'w.ts',
    workflow: 'w',
    activities: {},
    input: () => [],
    steps: { pay: null },
  };
  const schema = suiteSchema({ faults: [], invariants: [], loadKinds: new Map() });
  expect(schema.safeParse(suite).error).toBeUndefined();
  expect(schema.safeParse({ ...suite, ...keys }).error.message).toContain(message);
});
