import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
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

test('seeds wait for the tables that the worker makes as it starts, on each copy too', async () => {
  const project = await seededProject(scratch, {
    STORE: 'postgres',
    SEEDED: '1',
    KEYS: '{"seeds":"rows.sql"}',
  });
  const [tables, rows] = readFileSync(join(project.folder, 'schema.sql'), 'utf8').split(
    /(?=insert into posts)/,
  );
  const makeTables = JSON.stringify(tables.replaceAll('create table', 'create table if not exists'));
  appendFileSync(join(project.folder, 'database.mjs'), `await transaction((run) => run(${makeTables}));`);
  writeFileSync(join(project.folder, 'rows.sql'), rows);
  await expectOnlyTheFlawFound(project, [FAILS_AFTER]);

  writeFileSync(join(project.folder, 'rows.sql'), 'insert into misspelt values (1)');
  const { exitCode, stderr } = await project.run('run', 'posts.suite.ts');
  expect([exitCode, stderr]).toEqual([
    2,
    expect.stringMatching(/seeds: rows.sql failed[^]*"misspelt" does not exist/),
  ]);
});
