import { expect, test } from 'vitest';
import { noIn, noInAll } from '../../dist/chaos/core/declined.js';
import { valueOf } from '../../dist/chaos/engines/command/reports.js';
import { INVARIANTS } from '../../dist/chaos/invariants/invariants.js';
import { baselineOf } from '../../dist/chaos/operations/baseline.js';
import { inferEffects } from '../../dist/chaos/trial/inferred-effects.js';
import { inferOutcome } from '../../dist/chaos/trial/inferred-outcome.js';
import { ObservedTimings } from '../../dist/chaos/trial/observed-timings.js';
import { at, attempt, attempts, effects, journal, STEPS } from '../support/journals.ts';

const check = (name, given) => INVARIANTS.find((each) => each.name === name).check(journal(given));
const saying = (activity, no = 'success: false', more) =>
  attempt(activity, more).map((entry) => (entry.type === 'attempt-ran' ? { ...entry, no } : entry));
const faults = [{ kind: 'fail', at: at('reserve'), side: 'before' }];

test.each([
  [{ success: false, message: 'No funds' }, 'success: false'],
  [{ Ok: false }, 'Ok: false'],
  [{ is_approved: false }, 'is_approved: false'],
  [{ status: 'DECLINED' }, 'status: "DECLINED"'],
  [false, 'false'],
  ['rejected', '"rejected"'],
  [{ success: true, status: 'failed' }, undefined],
  [{ approved: false, ok: true }, undefined],
  [{ created: false, order: { ok: false } }, undefined],
  [[false], undefined],
  [null, undefined],
  [undefined, undefined],
])('in the result %j, what says no is %s', (result, no) => {
  expect(noIn(result)).toBe(no);
});

test('an attempt that ran twice says no only if both runs do', () => {
  expect([noInAll([{ ok: true }, { ok: false }]), noInAll([false, false]), noInAll([])]).toEqual([
    undefined,
    'false',
    undefined,
  ]);
});

test("a worker command's result is read from its report", () => {
  const reportOf = (text) => ({ request: { result: { payloads: [{ data: Buffer.from(text) }] } } });
  expect([reportOf('{"Success":false}'), reportOf('\x08\x01'), 'elsewhere'].map(valueOf)).toEqual([
    { Success: false },
    undefined,
    undefined,
  ]);
});

const charge = at('pay', 1, { call: 'gateway', nth: 1 });

test.each([
  ['a step that says no had none', saying('pay'), ''],
  [
    'one that said so after a lost reply may have had it',
    [{ type: 'fault-struck', fault: 0, at: charge, unknownOutcome: true }, ...saying('pay')],
    '+pay',
  ],
  [
    'so has one whose write was taken',
    [
      { type: 'call', at: charge, protocol: 'http', writes: true },
      { type: 'call-ended', at: charge, applied: true },
      ...saying('pay'),
    ],
    '+pay',
  ],
  ['a compensation that reports no success undid nothing', [...attempt('pay'), ...saying('refund')], '+pay'],
  [
    'one that returns a failed order did',
    [...attempt('pay'), ...saying('refund', 'status: "failed"')],
    '+pay -pay',
  ],
])('as to effects, %s', (_, entries, ledger) => {
  expect(inferEffects(journal({ faults, entries })).effects).toEqual(effects(ledger));
});

test('a no that a completed clean trial has is no failure, there or under a fault', () => {
  const entries = saying('reserve', 'false');
  const clean = journal({ entries, baseline: undefined });
  const faulted = journal({ faults, entries, outcome: 'compensated', baseline: baselineOf(clean) });
  for (const each of [clean, faulted]) expect(inferEffects(each).effects).toEqual(effects('+reserve'));
});

test('a saga that returns after a no has completed only if that step had its effect', () => {
  const entries = [...attempts('reserve pay'), ...saying('ship')];
  expect(inferOutcome(journal({ faults, entries, ledger: '+reserve +pay' }))).toBe('compensated');
  expect(inferOutcome(journal({ faults, entries }))).toBe('completed');
});

test('a fallback may stand in for a step that said no, but not beside its effect', () => {
  const given = {
    faults,
    steps: { ...STEPS, invoice: 'credit' },
    entries: [...saying('pay'), ...attempt('invoice', { follows: ['pay'] })],
  };
  expect(check('atomic', { ...given, ledger: '+reserve +invoice +ship' })).toEqual([]);
  expect(check('atomic', { ...given, ledger: '+reserve +pay +invoice +ship' })).toMatchObject([
    { cause: 'fallback/pay' },
  ]);
});

test('a no by chance is not laid on a fault elsewhere', () => {
  const timings = new ObservedTimings();
  timings.erratic('success', attempt('pay'));
  const erratic = timings.erratic('success', saying('pay'));
  const entries = [{ type: 'fault-fired', fault: 0 }, ...saying('pay')];
  const given = { faults, entries, outcome: 'compensated' };

  expect(check('recovers', given)).toEqual({ undecided: 'pay failed with no fault on it' });
  expect(check('recovers', { ...given, lastTry: true, erratic })).toEqual([]);
  expect(check('recovers', { ...given, lastTry: true })).toHaveLength(1);
});

test('a slow compensation does not keep recovers from its verdict', () => {
  const entries = [{ type: 'fault-fired', fault: 0 }, ...attempt('release', { tookMs: 1500 })];
  expect(check('recovers', { faults, entries, outcome: 'compensated' })).toMatchObject([
    { cause: 'reserve' },
  ]);
});
