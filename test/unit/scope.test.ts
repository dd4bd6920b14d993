// What the summary says was not checked.
import { expect, test } from 'vitest';
import { FAULT_KINDS } from '../../dist/chaos/faults/kinds.js';
import { checkedLines } from '../../dist/chaos/reports/coverage-text.js';
import { completeCoverage, emptyCoverage } from '../../dist/chaos/run/coverage.js';
import { kindCounter } from '../../dist/chaos/run/kind-counter.js';
import { attempt, journal } from '../support/journals.ts';
import { report, trial } from '../support/reports.ts';

function kindLines(definition, more) {
  const coverage = emptyCoverage({ name: 'shop', definition }, false);
  kindCounter(coverage, definition)(journal({ entries: attempt('pay') }));
  const trials = [trial('a')];
  completeCoverage(coverage, trials);
  expect(coverage.unusedFaultKinds).toHaveLength(FAULT_KINDS.length - 1);
  return checkedLines(coverage, report({ trials, ...more })).filter((line) => line.startsWith('Kinds'));
}

test('a kind of fault that was not injected is listed only if it applies, apart from those that are off', () => {
  expect(kindLines({ faults: { 'run-twice': false } })).toEqual([
    'Kinds of fault that apply, but were not injected: refuse, overlap, worker-kill, worker-cutoff, cancel.',
    "Kinds of fault that apply, but are off until the suite's `faults` turns them on: run-twice, terminate, reset, execution-timeout.",
  ]);
  expect(kindLines({}, { narrowedBy: ['--grep'] })).toEqual([]);
});

test.each([
  ['recovers', { recovers: false }, true, 'an experiment measures how many sagas complete instead'],
  ['recovers', { recovers: false }, false, 'off in checks'],
  ['compensation-order', {}, false, 'off until checks turns it on'],
])('%s is not checked, with %j and experiments %s, as: %s', (name, checks, forExperiments, why) => {
  const definition = { checks, steps: { pay: 'refund' } };
  expect(emptyCoverage({ definition }, forExperiments).invariants.notChecked).toContainEqual({ name, why });
});
