// An attempt can outlive its workflow, and leave work for a reconciler.
import { expect, test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const { run } = commandIn(scratchFolder());
const swept = (engine, env) =>
  run(
    [
      ...['run', fixture('engines/swept.ts'), '--engine', engine],
      ...['--grep', 'charge:terminate.before', '--depth', '1', '--repeat', '1'],
    ],
    { env },
  );

test.concurrent.for(['temporal', 'simulated'])('%s waits for the sweep of a late effect', async (engine) => {
  const { exitCode, report, stdout } = await swept(engine);
  expect([exitCode, report.findings]).toEqual([0, []]);
  expect(report.trials.at(-1)).toMatchObject({ outcome: 'terminated', verdict: 'passed' });
  expect(stdout.includes('Both engines ran'), stdout).toBe(engine === 'simulated');
});

test.concurrent('a sweep that leaves the late effect is a finding', async () => {
  const { exitCode, report } = await swept('temporal', { SWEEPS_NOTHING: '1' });
  expect([exitCode, report.findings.map(({ invariant }) => invariant)]).toEqual([1, ['atomic']]);
});
