import { expect, test } from 'vitest';
import { INVARIANTS } from '../../dist/chaos/invariants/invariants.js';
import { judge } from '../../dist/chaos/invariants/judge.js';
import { milestones } from '../../dist/chaos/reports/measures.js';
import { trialDetail } from '../../dist/chaos/reports/trial-detail.js';
import { at, attempt, attempts, journal } from '../support/journals.ts';
import { EXPERIMENT, trial } from '../support/reports.ts';

const ALL = attempts('reserve pay ship');
const STUCK = { type: 'stuck', ms: 0, cause: 'silent', reason: 'nothing happened' };
const undone = (ledger, ...entries) => ({ outcome: 'compensated', ledger, entries: entries.flat() });

test.each([
  [[], {}],
  [['pay'], { ledger: '+reserve +pay +pay +ship' }],
  [['refund'], undone('+pay -pay -pay', attempts('pay refund'))],
  [['ship'], { ledger: '+reserve +pay' }],
  [['pay'], undone('+reserve +pay -reserve', attempts('reserve pay release'))],
  [['reserve', 'pay'], { outcome: 'terminated', ledger: '+reserve +pay' }],
  [['pay'], undone('0pay +pay', attempts('pay refund'))],
  [
    ['release'],
    undone('+reserve +pay -reserve -pay', attempt('reserve'), attempt('pay', { follows: ['reserve'] })),
  ],
  [[], { outcome: 'unfinished', entries: [...ALL, STUCK] }],
  [['pay'], { outcome: 'unfinished', entries: [...attempt('pay', { result: 'failed' }), STUCK] }],
  [['events delivered'], { events: [{ committed: ['paid'], applied: ['paid', 'paid'], pending: 0 }] }],
])('the lanes mark %j for %j', (marked, given) => {
  const seen = journal({ entries: ALL, ...given });
  const { violations } = judge(seen, INVARIANTS);
  const { lanes } = trialDetail(trial('a', 'violated', { violations }), seen, []);
  expect(lanes.flatMap(({ name, broke }) => (broke.length > 0 ? name : []))).toEqual(marked);
});

test.each([
  [{}, undefined, /never began.*not measured/],
  [{ fromMs: 2000 }, undefined, /never began/],
  [{ fromMs: 100, toMs: 5000 }, undefined, /still on when the experiment ended, at 1\.00 s.*no fault ended/],
  [{ fromMs: 100, toMs: 900 }, undefined, /ended at 0\.90 s.*no saga was left/],
  [{ fromMs: 100, toMs: 200 }, 50, /recovered at 0\.25 s.*1 later saga did not complete/],
])('a fault over %j with a recovery of %j is told as it was', (period, recoveryMs, told) => {
  const all = milestones({ ...EXPERIMENT, periods: [period], measures: { recoveryMs } });
  expect(all.map(({ text }) => text).join(' ')).toMatch(told);
});

test('an effect that came after its compensation is drawn after it', () => {
  const fault = { kind: 'late-effect', at: at('pay') };
  const entries = [
    { type: 'fault-struck', ms: 0, fault: 0, at: fault.at },
    ...attempt('pay', { result: 'failed' }),
    ...attempt('refund'),
    { type: 'fault-fired', ms: 0, fault: 0, symptom: 'the request arrived' },
  ];
  const { lanes, moments } = trialDetail(
    trial('a'),
    journal({ faults: [fault], ...undone('0pay +pay', entries) }),
    [],
  );
  const [pay, refund] = lanes.map(({ bars }) => bars);
  expect(pay.map(({ effects, from }) => [effects, from > refund[0].to])).toEqual([
    [[], false],
    [['done'], true],
  ]);
  expect(moments.at(-1).text).toBe('pay: done');
});

test("a timer's firing and a parent's closing are drawn in their order among the attempts", () => {
  const closed = {
    type: 'run-closed',
    ms: 0,
    workflow: 'trip',
    how: 'ended',
    handlers: [],
    children: ['payment'],
  };
  const entries = [
    ...attempt('reserve'),
    { type: 'timer-fired', ms: 0 },
    ...attempt('pay').toSpliced(1, 0, closed),
  ];
  const { lanes } = trialDetail(trial('a'), journal({ entries }), []);
  const bars = lanes.flatMap(({ name, bars }) => bars.map((bar) => ({ name, ...bar })));
  expect(bars.sort((a, b) => a.to - b.to).map(({ name, state, result }) => [name, state, result])).toEqual([
    ['reserve', 'ok', 'succeeded'],
    ['timers', 'ok', 'a timer fired'],
    ['workflows', 'failed', 'trip closed, which terminated its child payment'],
    ['pay', 'ok', 'succeeded'],
  ]);
});
