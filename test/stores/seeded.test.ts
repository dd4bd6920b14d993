import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { expectOnlyTheFlawFound, FAILS_AFTER, lostReply, seededProject } from '../support/seeded.ts';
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

test("a native client with the path in its code writes to a copy of the user's SQLite file", async () => {
  const project = await seededProject(scratch, { STORE: 'sqlite', SEEDED: '1' });
  const file = join(project.folder, 'app.db');
  const db = new Database(file);
  db.exec(readFileSync(join(project.folder, 'schema.sql'), 'utf8'));
  db.close();
  const before = readFileSync(file);

  await expectOnlyTheFlawFound(project, [FAILS_AFTER]);
  expect(readFileSync(file).equals(before)).toBe(true);
  expect(readdirSync(project.folder).filter((name) => name.startsWith('app.db'))).toEqual(['app.db']);
});
