import { expect, test } from 'vitest';
import { expectOnlyTheFlawFound, lostReply, seededProject } from '../support/seeded.ts';
import { scratchFolder } from '../support/servers.ts';

const scratch = scratchFolder();
const FIXED = 'Each trial started from the same data, as the input "flawed" does not depend on `trial`.';

test('with fixed ids, each trial finds the seeded rows and keys, on a copy for its worker', async () => {
  const project = await seededProject(scratch, { STORE: 'postgres', REDIS: '1' });
  const { report } = await expectOnlyTheFlawFound(project, [lostReply('commit')]);
  expect(report.suites[0].notes).toContain(FIXED);
});

test('a lost reply to a COMMIT on MySQL shows the second row, with no effects function', async () => {
  const project = await seededProject(scratch, { STORE: 'mysql' });
  const { report, stdout } = await expectOnlyTheFlawFound(project, [lostReply('commit')]);
  expect(report.suites[0].notes).toContain(FIXED);
  expect(stdout).toContain('publish sent "commit" to MySQL.');
});
