import { expect, test } from 'vitest';
import { Search } from '../../dist/chaos/search/search.js';
import { MODEL_FAULTS, modelRunner } from '../support/model-runner.ts';

test('a depth with more plans than the limit is refused before any of them runs', async () => {
  const runner = modelRunner();
  const usual = runner.journal(runner.clean);
  runner.journal = ({ plan }) => ({ ...usual, plan });
  // Each has 15 plans.
  const inputs = Array.from({ length: 140_000 }, (_, index) => ({
    ...runner.clean,
    plan: { input: String(index), faults: [] },
  }));
  const search = new Search(runner, { suite: 'model', seed: 1, faults: MODEL_FAULTS }, inputs);
  await expect(search.run()).rejects.toThrow('over 2000000 plans');
  expect(runner.ran).toEqual([]);
});
