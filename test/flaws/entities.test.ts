import { expect, test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';
import { suiteFile } from '../support/suite-files.ts';

const folder = scratchFolder();
const imports = { '{ entitySuite }': fixture('entities.ts') };

test('an entity is judged at rest, with the work that came after its timers', async () => {
  const files = ['wallet', 'subscription'].flatMap((workflow) =>
    [true, false].map((isSound) =>
      suiteFile(folder, `${workflow}-${isSound}`, imports, `entitySuite('${workflow}', ${isSound})`),
    ),
  );
  const flags = ['--engine', 'simulated', '--depth', '1', '--grep', 'credit:fail', '--repeat', '1'];
  const { report, stdout, stderr } = await commandIn(folder).run(['run', ...files, ...flags]);
  expect(
    report?.findings.map(({ suite, invariant }) => [suite, invariant]),
    stdout + stderr,
  ).toEqual([
    ['wallet-false', 'once'],
    ['subscription-false', 'honest'],
  ]);
  expect(report.trials.filter(({ verdict }) => !/passed|violated/.test(verdict))).toEqual([]);
  expect(stdout).toContain('The workflow came to rest.');
});
