import { expect, test } from 'vitest';
import { lackOfEvidence, requireIsolation, runCleanTrials } from '../../dist/chaos/search/clean-trials.js';
import { at, attempt, journal } from '../support/journals.ts';

/** Gives each trial in turn the next of these results. */
function runnerOf(...results) {
  const filed = [];
  return {
    filed,
    unused: results,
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

test('a saga with no effect is searched only if it calls a model', () => {
  const lackWith = (model) => {
    const call = at('think', 1, { call: 'POST /v1/messages', nth: 1 });
    const entries = [...attempt('think'), { type: 'exchange', at: call, model }];
    const only = { ...journal({ entries }), effects: undefined, steps: {}, reads: ['think'] };
    return lackOfEvidence([only], { source: 'a.ts', definition: {} });
  };
  expect([lackWith(false), lackWith(true)]).toEqual([
    expect.stringContaining('nothing to judge by'),
    undefined,
  ]);
});

test('a violation that only the trials side by side show is reported', async () => {
  const runner = runnerOf({}, { verdict: 'violated' });
  const violated = await requireIsolation(runner, {}, { plan: { input: 'success', faults: [] } });
  expect([violated.verdict, runner.filed]).toEqual(['violated', [violated]]);
});

const retrying = (...activities) => ({ entries: activities.flatMap((name) => attempt(name, { number: 2 })) });

test.each([
  ['the first with no retry', [retrying('pay'), retrying('ship'), retrying(), retrying()], 2, 1],
  ['the first, after four that are alike', Array(5).fill(retrying('pay')), 0, 1],
  ['the best of eight', [retrying('pay', 'ship'), ...Array(8).fill(retrying('ship'))], 1, 1],
  ['not one that ends another way', [retrying('pay'), { outcome: 'compensated' }, retrying()], 2, 0],
  ['a violated one', [retrying('pay'), { ...retrying('ship'), verdict: 'violated' }, retrying()], 1, 1],
])('of clean trials with retries, the search builds on %s', async (_, results, chosen, unused) => {
  const runner = runnerOf(...results.map((result, index) => ({ ...result, index })));
  const trials = await runCleanTrials(runner, { definition: {}, inputs: { a: {} } }, ['a']);
  expect([trials[0].index, runner.filed.at(-1).index, runner.unused.length]).toEqual([
    chosen,
    chosen,
    unused,
  ]);
});
