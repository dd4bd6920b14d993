import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { tutorialProject } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const FINDINGS = ['trip/atomic/unfinished-step', 'trip/once/chargecard'];

const parent = scratchFolder();

test("the whole search of the tutorial's saga finds its two bugs, and Temporal confirms them", async () => {
  const { run } = commandIn(tutorialProject(parent, { fixed: false }));
  const { exitCode, stdout, stderr, report, folder } = await run(['run']);
  expect([exitCode, report?.findings.map(({ id }) => id).sort()], stdout + stderr).toEqual([1, FINDINGS]);
  expect([report.error, report.stoppedBy]).toEqual([undefined, undefined]);

  const page = readFileSync(join(folder, 'report.html'), 'utf8');
  for (const { id, trial, reproduced } of report.findings) {
    expect(report.trials.find((each) => each.id === trial).engine).toBe('temporal');
    expect(reproduced).toMatchObject({ times: 3, of: 3 });
    for (const text of [stdout, page]) expect(text).toContain(id);
  }
});
