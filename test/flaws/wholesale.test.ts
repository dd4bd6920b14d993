import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const { run } = commandIn(scratchFolder());

test('a saga with items, a condition, an approval and a child passes the start of its search', async () => {
  const { exitCode, report } = await run(['run', 'wholesale', '--max-trials', '40']);
  expect([exitCode, report.trials.filter(({ verdict }) => verdict !== 'passed')]).toEqual([0, []]);
  expect(report.trials.flatMap(({ faults }) => faults.map(({ kind }) => kind))).toEqual(
    expect.arrayContaining(['cancel', 'terminate', 'reset', 'late-effect', 'slow-attempt', 'message-delay']),
  );
  expect(report.trials.map(({ compensations }) => compensations)).toContainEqual(['refund', 'release']);
});

test('a saga that is cancelled as it decides to go forward completes, and its history replays', async () => {
  const { exitCode, report } = await run(['run', 'wholesale', '--depth', '1', '--grep', 'decideSaga:cancel']);
  expect([exitCode, report.trials.map(({ outcome }) => outcome)]).toEqual([0, Array(3).fill('completed')]);
});
