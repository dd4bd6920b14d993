import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { commandsFor } from '../../dist/chaos/core/commands.js';
import { FAULT_KINDS } from '../../dist/chaos/faults/kinds.js';
import { narrate } from '../../dist/chaos/faults/narrate.js';
import { INVARIANTS } from '../../dist/chaos/invariants/invariants.js';
import { judge } from '../../dist/chaos/invariants/judge.js';
import { findKey } from '../../dist/chaos/protocols/http/idempotency-key.js';
import { findingText } from '../../dist/chaos/reports/finding-text.js';
import { explainFindings } from '../../dist/chaos/run/explain-findings.js';
import { findingsIn } from '../../dist/chaos/search/findings.js';
import { keyRecord } from '../../dist/chaos/trial/key-record.js';
import { findingsOf } from '../support/findings.ts';
import { at, attempt, attempts, journal } from '../support/journals.ts';
import { report, trial } from '../support/reports.ts';
import { modelJournal, sagas } from '../support/saga-model.ts';

const hit = (point, fault = 0) => [
  { type: 'fault-struck', ms: 0, at: point, fault },
  { type: 'fault-fired', ms: 0, fault, symptom: '' },
];
const charge = (number) => at('pay', number, { call: 'POST /charges', nth: 1 });
const LOST = { kind: 'reset-peer', at: charge(1), side: 'reply' };

function paying(number, result, idempotency) {
  const [started, ...ended] = attempt('pay', { number, result, follows: ['reserve'] });
  const call = { type: 'call', ms: 0, at: charge(number), protocol: 'http', writes: true, idempotency };
  return [started, call, ...(number === 1 ? hit(charge(1)) : []), ...ended];
}

const chargedTwice = (first, second) =>
  journal({
    faults: [LOST],
    ledger: '+reserve +pay +pay +ship',
    entries: [
      ...attempt('reserve'),
      ...paying(1, 'failed', first),
      ...paying(2, 'ok', second),
      ...attempt('ship'),
    ],
  });

test('a finding whose example was only simulated takes its line from a trial on Temporal', () => {
  const [simulated, real] = [chargedTwice(null, null), chargedTwice(null, null)];
  real.entries.find(({ type, at }) => type === 'attempt-started' && at.activity === 'pay').stack = [
    'saga.ts:7',
  ];
  const trials = Object.entries({ simulated, temporal: real }).map(([engine, each]) =>
    trial(engine, 'violated', {
      ...{ engine, plan: each.plan, faults: [{ fired: true }], journal: each },
      violations: judge(each, INVARIANTS).violations,
    }),
  );
  const [finding] = findingsIn(trials, commandsFor());
  const run = report({ trials, findings: [{ ...finding, trial: 'simulated' }] });
  explainFindings(run, {
    journalOf: (each) => each.journal,
    workflowsOf: () => ({ inStack: (stack) => stack, declaration: () => 'saga.ts:1' }),
  });
  expect(run.findings).toMatchObject([{ trial: 'simulated', source: 'saga.ts:7' }]);
});

test("a story has the saga's steps, the fault, the ending and what was left, in that order", () => {
  expect(findingsOf([chargedTwice(null, null)])[0].story).toEqual([
    'reserve succeeded.',
    'pay sent POST /charges. We let the request through, and reset the connection so that the reply was lost.',
    'Temporal retried pay, and attempt 2 succeeded.',
    'ship succeeded.',
    'The saga reported that it had completed.',
    'pay had its effect 2 times, where we expected 1 effect.',
  ]);
});

test('a step that a reset overtook is told once for each time that it ran', () => {
  const again = (activity) =>
    attempt(activity).map((entry) => ({ ...entry, at: { ...entry.at, occurrence: 2 } }));
  const reset = journal({
    faults: [{ kind: 'reset', at: at('pay'), side: 'after' }],
    ledger: '+reserve +pay +pay +ship',
    entries: [
      ...attempt('reserve'),
      ...attempt('pay').toSpliced(2, 0, ...hit(at('pay'))),
      ...['reserve', 'pay'].flatMap(again),
      ...attempt('ship'),
    ],
  });
  expect(findingsOf([reset])[0].story.slice(1, 3)).toEqual([
    'We reset the workflow to its start just after pay had done its work, which began a new run.',
    'reserve (again), pay (again) and ship succeeded.',
  ]);
});

test.each([
  [null, null, 'with no idempotency key'],
  [{ hash: 'a' }, { hash: 'b', hasAttempt: true }, "the attempt's number"],
  [{ hash: 'a', hasRunId: true }, { hash: 'b', hasRunId: true }, 'a random id or a time'],
  [{ hash: 'a', hasRunId: true }, { hash: 'a', hasRunId: true }, 'the service did not honour it'],
  [undefined, undefined, 'cannot tell whether the key is missing or changes'],
])('a double charge under the keys %j and %j is put down to: %s', (first, second, words) => {
  expect(findingsOf([chargedTwice(first, second)])[0].why).toContain(words);
});

test('a key is found in any form of headers, and only its hash and its make-up are kept', () => {
  const forms = [
    { 'Idempotency-Key': 'k' },
    ['a', 'dedup', 'idempotency-key', 'k'],
    new Headers({ 'idempotency-key': 'k' }),
  ];
  expect(
    [...forms, { 'idempotency-key': undefined }, undefined].map((headers) => findKey(headers, '/')),
  ).toEqual(['k', 'k', 'k', null, null]);
  const hash = expect.stringMatching(/^[\da-f]{16}$/);
  const record = (key) => keyRecord(key, { scheduling: 'run-a/1' }, ['order-1-try-1']);
  expect(['order-1-try-2', 'order-1-try-1709', 'order-1-run-a'].map(record)).toEqual([
    { hash, hasAttempt: true },
    { hash },
    { hash, hasRunId: true },
  ]);
});

describe('a step that failed, had its effect and was not undone', () => {
  const left = (step, ledger) =>
    journal({
      ...{ ledger, outcome: 'compensated', faults: [{ kind: 'fail', at: at(step), side: 'after' }] },
      entries: [...hit(at(step)), ...attempt(step, { result: 'failed' })],
    });
  const atPay = left('pay', '+reserve +pay -reserve');
  const refused = (compensations) =>
    trial('refused', 'passed', {
      plan: { input: 'success', faults: [{ kind: 'refuse', at: at('ship') }] },
      compensations,
    });

  test('names the missing undo, and both causes while one trial is all there is', () => {
    expect(findingsOf([atPay], [refused(['refund', 'release'])])).toMatchObject([
      { missingUndos: ['refund'], activity: 'pay', why: expect.stringContaining('cannot tell which') },
    ]);
  });

  test('was registered late, if other steps are left too', () => {
    expect(findingsOf([atPay, left('reserve', '+reserve')])[0].why).toContain('too late');
  });

  test('needs its result, if other steps are undone when they fail', () => {
    expect(findingsOf([atPay], [refused(['cancel-label'])])[0].why).toContain("needs pay's result");
  });
});

const failing = (activity, more) => [
  ...hit(at(activity)),
  ...attempt(activity, { result: 'failed', ...more }),
];
const failAt = (activity) => [{ kind: 'fail', at: at(activity), side: 'before' }];
const shipFails = (entries, ledger, more) => ({
  ...{ ledger, outcome: 'failed', faults: failAt('ship'), ...more },
  entries: [
    ...attempt('reserve'),
    ...attempt('pay', { follows: ['reserve'] }),
    ...failing('ship', { follows: ['reserve', 'pay'] }),
    ...entries,
  ],
});
const withEntry = (entry) => ({ entries: [...attempts('reserve pay ship'), { ms: 0, ...entry }] });

test.each([
  ['runs no compensation when ship fails', shipFails([], '+reserve +pay')],
  ['leaves out refund', shipFails(attempt('release'), '+reserve +pay -reserve')],
  ['refund undid less than pay had done', shipFails(attempts('refund release'), '+reserve +pay -reserve')],
  ['refund failed by itself', shipFails(attempt('refund', { result: 'failed' }), '+reserve +pay')],
  [
    'cancel-label ended the rollback',
    shipFails(attempt('cancel-label', { result: 'failed' }), '+reserve +pay'),
  ],
  ['assumes that ship had its effect', shipFails(attempts('cancel-label'), '-ship')],
  ['runs no more of its code', shipFails([], '+reserve +pay', { outcome: 'terminated' })],
  ['carried on as if it had succeeded', shipFails([], '+reserve +pay', { outcome: 'completed' })],
  ['compensations all at once', shipFails(attempts('release refund'), '+reserve +pay -reserve -pay')],
  [
    'as it does with Promise.all',
    {
      faults: failAt('ship'),
      outcome: 'failed',
      ledger: '+pay',
      entries: [...failing('ship'), ...attempt('pay')],
    },
  ],
  [
    'allow only one attempt',
    {
      faults: failAt('reserve'),
      outcome: 'failed',
      ledger: '',
      entries: failing('reserve', { maximumAttempts: 1 }),
    },
  ],
  [
    'into a non-retryable one',
    {
      faults: failAt('reserve'),
      outcome: 'failed',
      ledger: '',
      entries: failing('reserve', { result: 'refused' }),
    },
  ],
  [
    'in a finally block',
    withEntry({ type: 'leak', activity: 'pay', what: 'a connection was never released to its pool' }),
  ],
  ['Move anything else into an activity', withEntry({ type: 'replay-failed', error: 'Nondeterminism' })],
  [
    'its retry policy has no limit',
    withEntry({ type: 'stuck', cause: 'retrying/pay', reason: 'pay failed' }),
  ],
  [
    'for a signal or a condition',
    withEntry({ type: 'stuck', cause: 'silent/workflow', reason: 'nothing happened' }),
  ],
  [
    'keeps timing out',
    withEntry({ type: 'stuck', cause: 'silent/workflow', reason: 'nothing happened', hungTask: true }),
  ],
  [
    'a promise that nothing awaits',
    withEntry({ type: 'worker-crashed', error: 'an uncaught exception: no' }),
  ],
  [
    'as with process.exit()',
    withEntry({ type: 'worker-crashed', error: 'the worker process ended with exit code 0' }),
  ],
  [
    'fails with no fault at all',
    withEntry({ type: 'own-invariant-failed', invariant: 'stock adds up', message: '9' }),
  ],
])('advice from the evidence: %s', (words, given) => {
  expect(findingsOf([journal(given)])[0].advice).toContain(words);
});

describe("a suite's own check that fails", () => {
  const failed = { type: 'own-invariant-failed', ms: 0, invariant: 'stock adds up', message: '9' };
  const [started, ran, ended] = attempt('pay');
  const again = { type: 'call', ms: 0, at: { ...charge(1), nth: 2 }, protocol: 'http' };
  const crowd = { kind: 'pool-exhaustion', at: at('pay'), side: 'before' };

  test.each([
    ['pay returned normally although its call met the fault', LOST, paying(1, 'ok')],
    [
      'pay returned normally although its call met the fault',
      crowd,
      [started, ...hit(crowd.at), { ...ran, runs: 12, poolWasFull: true }, ended],
    ],
    ['made Temporal run pay again', LOST, [...paying(1, 'failed'), ...paying(2, 'ok')]],
    ['the saga went on past the fault', LOST, paying(1, 'ok').toSpliced(-2, 0, again)],
  ])('is put down to what the fault changed: %s (%#)', (words, fault, entries) => {
    const findings = findingsOf([journal({ faults: [fault], entries: [...entries, failed] })]);
    expect(findings.find(({ invariant }) => invariant === 'stock adds up').why).toContain(words);
  });
});

describe('an event that was lost', () => {
  const DROP = { kind: 'event-drop', at: at('reserve.done', 1, { event: 'deliver' }), side: 'request' };
  /** The entries of one try by a relay at an HTTP consumer. */
  const sending = (name, number, result) =>
    ['publish', 'deliver'].flatMap((event) => [
      { type: 'event', ms: 0, at: at(name, number, { event }), relays: event === 'publish' ? 1 : undefined },
      { type: 'event-answered', ms: 0, at: at(name, number, { event }), result },
    ]);
  const [dropped, retried] = [sending('reserve.done', 1, 'lost'), sending('reserve.done', 2, 'accepted')];
  const paid = sending('pay.done', 1, 'accepted');
  const lateCommit = trial('late', 'violated', {
    plan: { input: 'success', faults: [{ kind: 'late-commit', at: at('pay') }] },
  });

  test.each([
    ['marks a row as sent before it publishes it', [...dropped, ...paid], 'pay.done'],
    ["records an event's id before the effect", [...dropped, ...retried, ...paid], 'pay.done'],
    ['only rows above the highest id', [...dropped, ...retried], 'reserve.done'],
  ])('is put down to what became of it, and not to the fault: %s', (words, entries, applied) => {
    const lost = journal({
      faults: [DROP],
      entries: [...hit(DROP.at), ...entries],
      events: [{ committed: ['reserve.done', 'pay.done'], applied: [applied] }],
    });
    expect(findingsOf([lost], [lateCommit])[0].why).toContain(words);
  });
});

test.each([
  ['waits for its retry', [1, 2]],
  ['side by side', [1]],
])('an event that was delayed and overtaken: %s', (words, tries) => {
  const sent = tries.map((number) => at('a', number, { event: 'publish' }));
  const overtaken = journal({
    faults: [{ kind: 'event-delay', at: sent[0] }],
    entries: [
      ...hit(sent[0]),
      ...sent.map((at) => ({ type: 'event-answered', ms: 0, at, result: 'accepted' })),
    ],
    events: [{ committed: ['a', 'b'], applied: ['b', 'a'], sequences: [['a', 'b']] }],
  });
  expect(findingsOf([overtaken])[0].why).toContain(words);
});

test('whatever is planted in whichever saga, its findings have a story and advice with no gap in them', () => {
  const planted = fc.record({
    kind: fc.constantFrom('duplicate', 'loss', 'no-undo', 'no-compensation'),
    step: fc.nat(),
  });
  let explained = 0;
  fc.assert(
    fc.property(sagas, planted, fc.boolean(), (saga, flaw, inferred) => {
      for (const { story, why, fix } of findingsOf([modelJournal(saga, flaw, { inferred }).journal])) {
        for (const text of [...story, why, fix]) expect(text).toMatch(/^(?!.*(undefined|null|NaN)).+[.)]$/);
        explained++;
      }
    }),
    { seed: 1, numRuns: 400 },
  );
  expect(explained).toBeGreaterThan(50);
});

test('every kind of fault is told in words of its own', () => {
  const told = FAULT_KINDS.map(({ name }) => narrate({ kind: name, at: at('pay'), side: 'reply' }, 1));
  expect(told.filter((text) => /We injected|undefined/.test(text))).toEqual([]);
  expect(new Set(told).size).toBe(FAULT_KINDS.length);
});

test('a finding whose journal is lost stays a finding', () => {
  const run = report({
    trials: [trial('a', 'violated')],
    findings: [{ id: 'f', suite: 'shop', trial: 'a' }],
  });
  const logged = [];
  explainFindings(run, { journalOf: () => JSON.parse(''), log: (line) => logged.push(line) });
  expect([run.findings, logged]).toEqual([
    [{ id: 'f', suite: 'shop', trial: 'a' }],
    [expect.stringContaining('f could not')],
  ]);
});

test("a duplicate's details are quoted as the suite's, and its line is said to start the activity", () => {
  const twice = chargedTwice(null, null);
  twice.effects = twice.effects.map((row) => ({ ...row, detail: '19.99' }));
  const [finding] = findingsOf([twice]);
  expect(finding.story.at(-1)).toBe(
    `pay had its effect 2 times, where we expected 1 effect. The suite's effects describes them as "19.99 + 19.99".`,
  );
  const where = (invariant) =>
    findingText({ ...finding, invariant, source: 'saga.ts:7' }).find(({ key }) => key === 'source').lines;
  expect(where('once')).toEqual(['saga.ts:7', expect.stringContaining("the activity's own code")]);
  expect(where('atomic')).toEqual(['saga.ts:7']);
});

test('a rollback that is reported after a cancellation, with nothing undone, is put down to the scope', () => {
  const cancelled = journal({
    faults: [{ kind: 'cancel', at: at('ship'), side: 'after' }],
    outcome: 'compensated',
    ledger: '+reserve +pay +ship',
    entries: [
      ...attempt('reserve'),
      ...attempt('pay'),
      ...attempt('ship'),
      ...hit(at('ship')).map((entry) => ({ ...entry, decisive: true })),
    ],
  });
  expect(findingsOf([cancelled])).toMatchObject([
    { invariant: 'honest', fix: expect.stringContaining('nonCancellable') },
  ]);
});

test('a rollback that is reported with a failure outside the try block names that, and counts steps in a row', () => {
  const item = (occurrence, result) =>
    attempt('ship', { result }).map((entry) => ({ ...entry, at: { ...entry.at, occurrence } }));
  const failed = journal({
    faults: [{ kind: 'refuse', at: at('ship'), side: 'before' }],
    steps: { reserve: 'release', pay: 'refund', ship: null },
    outcome: 'compensated',
    entries: [
      ...attempts('reserve pay'),
      ...hit(at('ship')).map((entry) => ({ ...entry, decisive: true })),
      ...[item(1, 'refused'), item(2, 'ok'), item(3, 'ok')].flat(),
    ],
  });
  const [{ invariant, why, story }] = findingsOf([failed]);
  expect([invariant, why]).toEqual(['honest', expect.stringContaining('outside the try block')]);
  expect(story).toContain('ship (2 times) succeeded.');
});
