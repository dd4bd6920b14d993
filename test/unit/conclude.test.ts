import { expect, test } from 'vitest';
import { Interruption, UsageError } from '../../dist/chaos/core/errors.js';
import { hasUnaccepted } from '../../dist/chaos/run/accept.js';
import { conclude } from '../../dist/chaos/run/conclude.js';

const FINDING = { id: 'shop/atomic/unfinished-step', steps: ['pay'], alsoBreaks: ['honest'] };
const accepting = (...steps) => ({
  accepted: [{ finding: FINDING.id, steps, alsoBreaks: ['honest'], reason: 'known' }],
});
const INCONCLUSIVE = [{ verdict: 'inconclusive', plan: { faults: [{}] } }];

test.each([
  [0, 'all held', {}, {}],
  [1, 'a violation outranks an inconclusive trial', { findings: [FINDING], trials: INCONCLUSIVE }, {}],
  [1, "a violation outranks a server's death", { findings: [FINDING] }, { error: new Error('died') }],
  [0, 'the finding is accepted', { findings: [FINDING] }, { known: accepting('pay', 'ship') }],
  [1, 'it was accepted only at another step', { findings: [FINDING] }, { known: accepting('ship') }],
  [
    1,
    'it now breaks more',
    { findings: [{ ...FINDING, alsoBreaks: ['honest', 'recovers'] }] },
    { known: accepting('pay') },
  ],
  [
    3,
    '--bail stopped for an accepted finding',
    { findings: [FINDING], stoppedBy: '--bail' },
    { known: accepting('pay') },
  ],
  [2, 'the suite is wrong', {}, { error: new UsageError('typo') }],
  [3, 'a trial is inconclusive', { trials: INCONCLUSIVE }, {}],
  [130, 'the run is interrupted', { findings: [FINDING] }, { error: new Interruption() }],
])('the exit code is %i when %s', (code, _, given, conclusion) => {
  const report = structuredClone({
    suites: [],
    trials: [],
    findings: [],
    questions: [],
    experiments: [],
    ...given,
  });
  conclude(report, { known: { accepted: [] }, ...conclusion });
  expect(report.exitCode).toBe(code);
});

test('--bail goes past an accepted finding, unless any of its trials breaks more', () => {
  const trial = (id, ...followers) => ({
    id,
    suite: 'shop',
    plan: { faults: [] },
    faults: [],
    violations: [
      { invariant: 'atomic', cause: 'unfinished-step', step: 'pay' },
      ...followers.map((invariant) => ({ invariant, followsFrom: 'atomic' })),
    ],
  });
  const trials = [trial('b'), trial('c', 'honest')];
  expect(hasUnaccepted(accepting('pay'), trials)).toBe(false);
  expect(hasUnaccepted(accepting('pay'), [...trials, trial('a', 'stock is conserved')])).toBe(true);
  expect(hasUnaccepted({ accepted: [] }, trials)).toBe(true);
});

test.each([
  ['the same fault', ['pay:reset.after'], ['pay:reset.after'], 0],
  ['an outage of it', ['pay:fail.after'], ['pay:fail.after.outage'], 0],
  ['it and a further one', ['pay:fail.after'], ['ship:refuse.before+pay:fail.after'], 0],
  ['anything, in a file that names no fault', undefined, ['pay:fail.after'], 0],
  ['another fault as well', ['pay:reset.after'], ['pay:reset.after', 'pay:fail.after'], 1],
  ['one fault, where it took an outage', ['pay:fail.after.outage'], ['pay:fail.after'], 1],
  ['one fault, where it took two', ['ship:refuse.before+pay:fail.after'], ['pay:fail.after'], 1],
  ['the same kind at another call', ['pay:commit:timeout.reply'], ['pay:post-charges:timeout.reply'], 1],
  ['no fault at all', ['pay:fail.after'], ['clean'], 1],
])('an accepted finding that is now caused by %s', (_, accepted, causedBy, code) => {
  const report = {
    suites: [],
    trials: [],
    findings: [{ ...FINDING, causedBy }],
    questions: [],
    experiments: [],
  };
  conclude(report, { known: { accepted: [{ ...accepting('pay').accepted[0], causedBy: accepted }] } });
  expect(report.exitCode).toBe(code);
});
