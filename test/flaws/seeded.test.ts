// A saga whose input names a seeded row, on each store, worker and engine.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import {
  expectOnlyTheFlawFound,
  FAILS_AFTER,
  KILLED_AFTER,
  lostReply,
  seededProject,
} from '../support/seeded.ts';
import { scratchFolder } from '../support/servers.ts';

const scratch = scratchFolder();
const STORES = ['postgres', 'mysql', 'sqlite'];
const noteIn = ({ report }) => report.suites[0].notes.find((note) => note.startsWith('Each trial started'));

test.each(STORES)(
  'a Python worker with the address of %s in its code has trials side by side',
  async (STORE) => {
    const project = await seededProject(scratch, { STORE, PYTHON: '1' });
    const third = STORE === 'sqlite' ? { ...FAILS_AFTER, kind: 'worker-cutoff' } : lostReply('commit');
    const { report } = await expectOnlyTheFlawFound(project, [FAILS_AFTER, KILLED_AFTER, third]);
    expect(noteIn({ report })).not.toContain('took turns');
    expect(new Set(report.trials.map(({ taskQueue }) => taskQueue)).size).toBeGreaterThan(1);
  },
);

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

test.each(STORES)('a web server that writes to %s', async (STORE) => {
  const project = await seededProject(scratch, { STORE, SERVER: '1', REDIS: '1' });
  const ran = await expectOnlyTheFlawFound(project, [lostReply('POST /publish'), KILLED_AFTER]);
  expect(noteIn(ran)).toContain('Trials took turns, as the suite has `webServer`.');
});

test.each(STORES)('a whole search on %s in the simulator, and a replay of what it finds', async (STORE) => {
  // Its check for a repeat holds against a retry, though not against callers that run at once.
  const KEYS = JSON.stringify({ faults: { overlap: false, 'pool-exhaustion': false } });
  const { run } = await seededProject(scratch, { STORE, KEYS });
  const { report, folder, stdout } = await run(
    'run',
    'posts.suite.ts',
    '--engine',
    'simulated',
    '--grep',
    'publish',
  );
  const verdicts = (input) =>
    new Set(report.trials.flatMap((trial) => (trial.plan.input === input ? trial.verdict : [])));
  const repeated = report.findings.find(({ invariant }) => invariant === 'once');
  expect(repeated?.reproduced.times, stdout).toBe(repeated?.reproduced.of ?? 1);
  expect(
    report.trials.filter(
      ({ plan, violations }) =>
        plan.input === 'corrected' && violations.some(({ invariant }) => invariant === 'once'),
    ),
  ).toEqual([]);
  expect(verdicts('corrected').has('inconclusive')).toBe(false);
  expect(report.trials.some(({ engine }) => engine === 'simulated')).toBe(true);
  expect((await run('replay', repeated.id, '--run', folder)).exitCode).toBe(1);
});

test('trials take turns once a child workflow has a fixed id', async () => {
  const project = await seededProject(scratch, { STORE: 'postgres', KEYS: '{ "workflow": "viaChild" }' });
  const ran = await expectOnlyTheFlawFound(project, [lostReply('commit'), FAILS_AFTER, KILLED_AFTER]);
  expect(noteIn(ran)).toContain('Trials took turns, as the id of a child workflow');
});

test('an input that has the trial in one id needs freshData, and freshData: false leaves the data as it is', async () => {
  const { folder, run } = await seededProject(scratch, { STORE: 'postgres' });
  async function runWith(input, freshData) {
    const suite = `{ ...posts, freshData: ${freshData}, inputs: { only: { args: (trial) => ${input}, outcome: 'completed' } } }`;
    writeFileSync(
      join(folder, 'own.suite.ts'),
      `import posts from './posts.suite.ts'; export default ${suite};`,
    );
    return run('run', 'own.suite.ts', '--max-trials', '2');
  }
  const forced = await runWith(`['p1', true, trial]`, true);
  expect(noteIn(forced)).toBe('Each trial started from the same data, as the suite says freshData.');
  expect(new Set(forced.report.trials.map(({ verdict }) => verdict))).toEqual(new Set(['passed']));
  for (const [input, freshData] of [
    [`['p1', true, trial]`, undefined],
    [`['p1', true]`, false],
  ]) {
    const ran = await runWith(input, freshData);
    expect([noteIn(ran), ran.exitCode]).toEqual([undefined, 2]);
    expect(ran.stdout + ran.stderr).toContain('freshData: true');
  }
});
