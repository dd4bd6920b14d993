import { describe, expect, test } from 'vitest';
import { INVARIANTS } from '../../dist/chaos/invariants/invariants.js';
import { judge } from '../../dist/chaos/invariants/judge.js';
import { verdictOf } from '../../dist/chaos/invariants/verdict.js';
import { at, attempt, attempts, effects, journal, STEPS } from '../support/journals.ts';

const check = (name, given) => INVARIANTS.find((each) => each.name === name).check(journal(given));
const causes = (name, given) => check(name, given).map(({ cause }) => cause);
const FAIL = { kind: 'fail', at: at('pay'), side: 'before' };

test.each([
  ['completed', {}],
  ['compensated', { outcome: 'compensated', ledger: '+reserve +pay 0ship -pay -reserve' }],
])('a sound %s saga breaks nothing', (_, given) => {
  expect(judge(journal(given), INVARIANTS)).toEqual({ violations: [], undecided: [], doubts: [] });
});

describe('atomic', () => {
  const compensated = { outcome: 'compensated', ledger: '+reserve +pay -reserve' };

  test.each([
    [
      'unfinished-step',
      { ...compensated, entries: [...attempt('pay', { result: 'failed' }), ...attempt('release')] },
    ],
    ['never-undone/pay', { ...compensated, entries: attempts('reserve pay ship release') }],
    ['futile/pay', { ...compensated, entries: attempts('reserve pay refund release') }],
    ['compensation-failed', { ...compensated, entries: attempt('refund', { result: 'failed' }) }],
    ['abandoned', { outcome: 'terminated', ledger: '+reserve' }],
    ['missing/ship', { ledger: '+reserve +pay' }],
    [
      'cancelled',
      {
        outcome: 'failed',
        ledger: '+reserve +pay',
        entries: [
          ...attempts('reserve'),
          ...attempt('pay', { follows: ['reserve'] }),
          { type: 'fault-struck', at: at('pay'), fault: 0 },
        ],
        faults: [{ kind: 'cancel' }],
      },
    ],
  ])('fails with the cause %s', (cause, given) => {
    expect(causes('atomic', given)).toEqual([cause]);
  });

  test('a parked saga has to name every step that is left', () => {
    const parked = { outcome: 'needs-attention', ledger: '+reserve +pay' };
    expect(check('atomic', { ...parked, left: ['reserve', 'pay'] })).toEqual([]);
    expect(check('atomic', { ...parked, left: ['pay'] })).toHaveLength(1);
  });

  test.each([
    ['reserve[north]', 0],
    ['order["a]/b"]/reserve', 0],
    ['reserve/pay', 1],
    ['pay["x/reserve"]', 1],
  ])("a parked saga names a step by its items and its child's steps: %s", (name, breaches) => {
    expect(check('atomic', { outcome: 'needs-attention', ledger: '+reserve', left: [name] })).toHaveLength(
      breaches,
    );
  });

  test("a parked saga names an agent's tools by the agent", () => {
    const given = {
      outcome: 'needs-attention',
      steps: { 'pay.charge': 'pay.undo', ship: 'void' },
      ledger: '+pay.charge',
      baseline: undefined,
    };
    expect([['pay'], ['pa']].map((left) => check('atomic', { ...given, left }).length)).toEqual([0, 1]);
  });

  test.each([
    ['on a step that was undone', ['reserve'], {}, ['no-compensation/pay']],
    ['in a saga that claims nothing', ['reserve'], { outcome: 'failed' }, ['no-compensation/pay']],
    [
      'in a parked saga that does not name it',
      ['reserve'],
      { outcome: 'needs-attention' },
      ['no-compensation/pay'],
    ],
    ['in one that does', ['reserve'], { outcome: 'needs-attention', left: ['pay'] }, []],
    ['and is harmless', ['reserve'], { harmless: ['pay'] }, []],
    ['beside a step that was undone', [], {}, []],
    ['as the usual step, taken after the undo', ['reserve', 'release'], {}, ['no-compensation/pay']],
    [
      'as an apology for the undo',
      ['reserve', 'release'],
      { baseline: { outcome: 'completed', done: ['reserve'] } },
      [],
    ],
  ])('a step with no compensation stands %s', (_, follows, more, expected) => {
    const given = { ...compensated, steps: { ...STEPS, pay: null }, entries: attempt('pay', { follows }) };
    expect(causes('atomic', { ...given, ...more })).toEqual(expected);
  });

  test('with allOrNothing, a workflow that undoes nothing may keep only the harmless steps', () => {
    const given = {
      steps: { reserve: null, pay: null, ship: null },
      outcome: 'failed',
      ledger: '+reserve +pay',
      entries: [...attempts('reserve pay'), ...attempt('ship', { result: 'refused' })],
    };
    const left = (suite) => causes('atomic', { ...given, ...suite });
    expect([left({}), left({ harmless: [] })]).toEqual([[], []]);
    expect(left({ allOrNothing: true, harmless: ['reserve', 'pay'] })).toEqual([]);
    expect(left({ allOrNothing: true, harmless: ['reserve'] })).toEqual(['no-compensation/pay']);
  });

  test('once a suite says which steps are harmless, a completed saga needs the others', () => {
    const entries = attempt('pay', { result: 'refused' });
    const given = { steps: { ...STEPS, pay: null }, ledger: '+reserve +ship', entries };
    expect([undefined, ['pay'], []].map((harmless) => causes('atomic', { ...given, harmless }))).toEqual([
      [],
      [],
      ['missing/pay'],
    ]);
  });

  test('a step that is undone in part is neither done nor undone', () => {
    const rows = [
      { step: 'reserve', type: 'done', operation: 'teapot' },
      { step: 'reserve', type: 'done', operation: 'kettle' },
      { step: 'reserve', type: 'undone', operation: 'kettle' },
    ];
    const baseline = { outcome: 'completed', done: ['reserve', 'reserve', 'pay', 'ship'] };
    const withRows = (count) =>
      check('atomic', { baseline, effects: [...rows.slice(0, count), ...effects('+pay +ship')] });
    expect([1, 2, 3].map((count) => withRows(count).length)).toEqual([1, 0, 1]);
  });

  test('fails when a compensation undoes what never happened', () => {
    expect(causes('atomic', { outcome: 'compensated', ledger: '+reserve -pay -reserve' })).toEqual([
      'overdrawn/pay',
    ]);
  });

  test('a clean trial need not take every step, but one that ran well has to leave its effect', () => {
    const clean = { baseline: undefined, ledger: '+reserve +pay' };
    expect(check('atomic', { ...clean, entries: attempts('reserve pay') })).toEqual([]);
    expect(check('atomic', { ...clean, entries: attempts('reserve pay ship') })).toHaveLength(1);
  });

  test('a fallback stands in for a step that failed, and for no other', () => {
    const given = { steps: { ...STEPS, courier: 'recall' }, ledger: '+reserve +pay +courier' };
    expect(check('atomic', { ...given, entries: attempt('ship', { result: 'refused' }) })).toEqual([]);
    expect(check('atomic', { ...given, entries: attempt('ship') })).toHaveLength(1);
  });

  test('a fallback stands in for one step only, and a notification for none', () => {
    const entries = attempt('pay', { result: 'refused' });
    const steps = { ...STEPS, invoice: 'credit', alert: null };
    const ledgers = ['+reserve +invoice +ship', '+reserve +invoice', '+reserve +alert +ship'];
    expect(ledgers.map((ledger) => causes('atomic', { steps, entries, ledger }))).toEqual([
      [],
      ['missing/ship'],
      ['missing/pay'],
    ]);
  });

  test('a saga parked past its point of no return names the step that holds it up', () => {
    const given = {
      steps: { ...STEPS, pay: null, ship: null },
      outcome: 'needs-attention',
      ledger: '+reserve',
    };
    expect([['pay'], []].map((left) => check('atomic', { ...given, left }).length)).toEqual([0, 1]);
  });

  test('an input that never completes is held to all the steps', () => {
    const baseline = { outcome: 'compensated', done: ['reserve'], durationsMs: {} };
    expect(check('atomic', { baseline, outcome: 'terminated', ledger: '+reserve' })).toHaveLength(1);
  });
});

describe('once', () => {
  test('fails on a second charge, and shows the amounts', () => {
    const charge = { step: 'pay', type: 'done', detail: '1,999' };
    expect(check('once', { effects: [charge, charge] })).toMatchObject([
      { cause: 'pay', observed: '2 (1,999 + 1,999)' },
    ]);
  });

  test('fails on a second refund, and on an event applied twice', () => {
    expect(causes('once', { ledger: '+pay -pay -pay' })).toEqual(['refund']);
    expect(causes('once', { events: [{ committed: ['paid'], applied: ['paid', 'paid'] }] })).toEqual([
      'event/',
    ]);
  });

  test('allows distinct operations, and undoing nothing twice', () => {
    const rows = ['a', 'b'].map((operation) => ({ step: 'reserve', type: 'done', operation }));
    expect(check('once', { effects: [...rows, ...effects('0pay 0pay')] })).toEqual([]);
  });
});

test.each(['0pay +pay', '+pay -pay +pay'])('no-late-effect fails on %s', (ledger) => {
  expect(causes('no-late-effect', { ledger })).toEqual(['pay']);
});

describe('compensation-order', () => {
  const ledger = '+reserve +pay -reserve -pay';
  const inTurn = [...attempt('reserve'), ...attempt('pay', { follows: ['reserve'] })];

  test('fails when the first step is undone first', () => {
    expect(check('compensation-order', { ledger, entries: inTurn })).toMatchObject([
      { expected: 'refund before release' },
    ]);
    expect(check('compensation-order', { ledger: '+reserve +pay -pay -reserve', entries: inTurn })).toEqual(
      [],
    );
  });

  test('asks no order of parallel steps, nor of a compensation that was refused', () => {
    expect(check('compensation-order', { ledger, entries: attempts('reserve pay') })).toEqual([]);
    const entries = [...inTurn, ...attempt('refund', { result: 'refused' })];
    expect(check('compensation-order', { ledger, entries })).toEqual([]);
  });
});

test.each([
  ['completed', '+reserve +pay +ship -reserve', []],
  ['completed', '', []],
  ['compensated', '+reserve +pay +ship', []],
  ['needs-attention', '+reserve +pay', ['pay']],
])('honest fails on "%s" with [%s]', (outcome, ledger, left) => {
  expect(causes('honest', { outcome, ledger, left })).toEqual([outcome]);
});

describe('recovers', () => {
  const fired = [{ type: 'fault-fired', fault: 0 }];
  const given = { outcome: 'compensated', faults: [FAIL], entries: fired };

  test('fails when one passing fault changes the outcome', () => {
    expect(causes('recovers', given)).toEqual(['pay']);
  });

  test.each([[[{ ...FAIL, outage: true }]], [[FAIL, FAIL]]])('does not apply to %j', (faults) => {
    expect(check('recovers', { ...given, faults })).toEqual([]);
  });

  test('does not apply to a fault that is meant to change the outcome', () => {
    const entries = [{ type: 'fault-struck', at: FAIL.at, fault: 0, decisive: true }, ...fired];
    expect(check('recovers', { ...given, entries })).toEqual([]);
  });

  test.each([{ tookMs: 1500, result: 'failed' }, { temporalAttempt: 2 }])(
    'is undecided after a time-out of the machine: %j',
    (slow) => {
      expect(check('recovers', { ...given, entries: [...fired, ...attempt('ship', slow)] })).toHaveProperty(
        'undecided',
      );
    },
  );
});

test('recovers says that a further failure may be chance, and excuses it if clean trials have had it too', () => {
  const entries = [{ type: 'fault-fired', fault: 0 }, ...attempt('ship', { result: 'failed' })];
  const given = { outcome: 'compensated', faults: [FAIL], entries };
  const baseline = { ...journal().baseline, erratic: ['ship'] };
  expect(check('recovers', given)).toMatchObject([{ mayBeChance: true }]);
  expect(check('recovers', { ...given, baseline })).toEqual([]);
  const polled = [...entries, ...attempt('ship', { number: 2 }), ...attempt('pay', { result: 'failed' })];
  const struck = { type: 'fault-struck', fault: 0, at: FAIL.at };
  expect(check('recovers', { ...given, baseline, entries: [...polled, struck] })).toMatchObject([
    { mayBeChance: undefined },
  ]);
});

test('a slow compensation does not keep recovers from its verdict', () => {
  const entries = [{ type: 'fault-fired', fault: 0 }, ...attempt('release', { tookMs: 1500 })];
  expect(causes('recovers', { faults: [FAIL], entries, outcome: 'compensated' })).toEqual(['pay']);
});

test('with a ledger too, a saga that completes may not leave more than its clean trial', () => {
  const rows = ['a', 'b'].map((operation) => ({ step: 'ship', type: 'done', operation }));
  const entries = [
    ...attempt('pay', { result: 'failed' }),
    ...attempt('pay', { number: 2 }),
    ...attempt('ship'),
  ];
  const given = { faults: [FAIL], entries, effects: [...effects('+reserve +pay'), ...rows] };
  expect(causes('atomic', given)).toEqual(['extra/ship']);
  expect(
    causes('atomic', { ...given, entries: [...attempt('quote', { result: 'refused' }), ...entries] }),
  ).toEqual([]);
});

test.each([
  ['terminates', { type: 'stuck', cause: 'workflow-task', reason: 'why' }],
  ['alive', { type: 'worker-crashed', error: 'why' }],
  ['alive', { type: 'worker-starved', reason: 'why' }],
  ['no-leak', { type: 'leak', activity: 'pay', what: 'why' }],
  ['replays', { type: 'replay-failed', error: 'why' }],
])('%s fails on %j', (name, entry) => {
  expect(check(name, { entries: [entry] })).toMatchObject([{ observed: 'why' }]);
});

test('a violation that another accounts for says so', () => {
  const { violations } = judge(journal({ outcome: 'compensated', ledger: '+pay +pay -pay' }), INVARIANTS);
  expect(violations.map(({ invariant, followsFrom }) => [invariant, followsFrom])).toEqual([
    ['once', undefined],
    ['atomic', 'once'],
    ['honest', 'once'],
  ]);
});

describe('a verdict', () => {
  const struck = { type: 'fault-struck', at: FAIL.at, fault: 0 };
  const fired = { type: 'fault-fired', fault: 0 };

  test.each([
    ['passed', 'the fault fired', { entries: [struck, fired] }],
    ['inconclusive', 'it showed no symptom', { entries: [struck] }],
    [
      'inconclusive',
      'the trial was disturbed',
      { entries: [struck, fired, { type: 'disturbed', reason: '' }] },
    ],
    [
      'violated',
      'a disturbed trial has a duplicate',
      { entries: [{ type: 'disturbed' }], outcome: 'unfinished', ledger: '+pay +pay' },
    ],
    [
      'inconclusive',
      'a disturbed trial is half done',
      { entries: [{ type: 'disturbed' }], ledger: '+reserve' },
    ],
    [
      'inconclusive',
      'the ledger was read in mid-saga',
      { entries: [struck, fired], outcome: 'unfinished', ledger: '+reserve', baseline: undefined },
    ],
    ['skipped', 'its point was never reached', {}],
    ['skipped', 'it had nothing to hit', { entries: [struck, { type: 'fault-moot', fault: 0 }] }],
    ['violated', 'something broke, fired or not', { ledger: '+reserve +pay +pay +ship' }],
  ])('is %s when %s', (verdict, _, given) => {
    expect(verdictOf(journal({ faults: [FAIL], ...given }), INVARIANTS).verdict).toBe(verdict);
  });
});

test('a call whose name changes from trial to trial is not passed over', () => {
  const call = (name) => at('pay', 1, { call: name, nth: 1 });
  const given = (seen) =>
    journal({
      faults: [{ kind: 'down', at: call('POST /holds/abc') }],
      entries: [{ type: 'call', at: call(seen) }],
    });
  expect(verdictOf(given('POST /holds/xyz'), INVARIANTS)).toMatchObject({
    verdict: 'inconclusive',
    reason: expect.stringContaining('/holds/xyz'),
  });
  expect(verdictOf(given('GET /token'), INVARIANTS).verdict).toBe('skipped');
});
