import { expect, test } from 'vitest';
import { requireIsolation, runCleanTrials } from '../../dist/chaos/search/clean-trials.js';
import { journal } from '../support/journals.ts';

/** Gives each trial in turn the next of these results. */
function runnerOf(...results) {
  const filed = [];
  return {
    filed,
    journal,
    run: async (_, plans, { each, reported = () => true } = {}) =>
      plans.map((plan) => {
        const trial = { plan, verdict: 'passed', outcome: 'completed', ...results.shift() };
        if (reported(trial, journal(trial))) filed.push(trial);
        each?.(trial, journal(trial));
        return trial;
      }),
  };
}

test('further inputs are run only until there is something to judge by', async () => {
  const suite = { definition: {}, inputs: { a: {}, b: {}, c: {} } };
  const trials = await runCleanTrials(runnerOf({ ledger: '' }), suite, ['b']);
  expect(trials.map(({ plan }) => plan.input)).toEqual(['b', 'a']);
});

test('a violation that only the trials side by side show is reported', async () => {
  const runner = runnerOf({}, { verdict: 'violated' });
  const violated = await requireIsolation(runner, {}, { plan: { input: 'success', faults: [] } });
  expect([violated.verdict, runner.filed]).toEqual(['violated', [violated]]);
});
