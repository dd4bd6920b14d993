import { test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const { run } = commandIn(scratchFolder());

test.concurrent.for([
  [{ 'parked-child': 'needs-attention', reminders: 'needs-attention', 'terminated-child': 'failed' }, []],
  [{ 'slow-orphan': 'completed', 'quick-orphan': 'completed' }, ['--real-waits']],
])('%j come to rest %j', async ([inputs, flags], { expect }) => {
  const { exitCode, report } = await run(['run', fixture('families.ts'), '--list', ...flags], {
    env: { INPUTS: JSON.stringify(inputs) },
  });
  expect(Object.fromEntries(report.trials.map(({ plan, outcome }) => [plan.input, outcome]))).toEqual(inputs);
  expect(exitCode).toBe(0);
});
