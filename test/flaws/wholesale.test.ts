import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const { run } = commandIn(scratchFolder());

test('a saga with items, a condition, an approval and a child passes the start of its search', async () => {
  const { exitCode, report } = await run(['run', 'wholesale', '--max-trials', '36']);
  expect([exitCode, report.trials.filter(({ verdict }) => verdict !== 'passed')]).toEqual([0, []]);
  expect(report.trials.flatMap(({ faults }) => faults.map(({ kind }) => kind))).toEqual(
    expect.arrayContaining(['cancel', 'terminate', 'reset', 'late-effect']),
  );
  expect(report.trials.map(({ compensations }) => compensations)).toContainEqual(['refund', 'release']);
});
