import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const { run } = commandIn(scratchFolder());

test('experiments measure real sagas, and a missed threshold sets the exit code', async () => {
  const { exitCode, report, stdout, folder } = await run([
    'experiment',
    fixture('experiments.ts'),
    '--reporter',
    'junit',
  ]);
  expect([exitCode, report.findings]).toEqual([1, []]);
  const [down, slow] = report.experiments;
  expect(slow).toMatchObject({
    verdict: 'passed',
    periods: [{ fired: expect.toSatisfy((calls) => calls >= 6) }],
  });
  expect(down).toMatchObject({ verdict: 'violated', sagas: Array(6).fill({ outcome: 'compensated' }) });
  // A saga that failed is a trial with its history, although it broke no invariant.
  expect(down.sagas.map((saga) => report.trials.find(({ id }) => id === saga.trial))).toMatchObject(
    Array(6).fill({ verdict: 'passed', outcome: 'compensated', history: expect.any(String) }),
  );
  // Six sagas have three attempts each, and their shared breaker stops some of those.
  expect(down.periods[0].fired).toSatisfy((calls) => calls >= 5 && calls < 18);
  expect(stdout).toMatch(/x completed +0% +at least 50%/);
  expect(readFileSync(join(folder, 'junit.xml'), 'utf8')).toContain(
    '<failure message="completed 0%, not at least 50%">',
  );
});
