// A saga whose input names a seeded row, on each store, worker and engine.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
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

test("init's own trials each find the seeded post too", async () => {
  const { folder } = await seededProject(scratch, {});
  for (const name of [
    'posts.suite.ts',
    'worker.py',
    'server.mjs',
    'seed.mjs',
    'database.mjs',
    'posts.mjs',
    'activities.mjs',
  ])
    rmSync(join(folder, name));
  const files = {
    'package.json': '{ "type": "module", "dependencies": { "pg": "8", "@temporalio/worker": "1" } }',
    'activities.ts': `import pg from 'pg';
      import { ApplicationFailure } from '@temporalio/common';
      const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
      export async function claim(postId: string) {
        const { rowCount } = await pool.query("update posts set state = 'claimed' where id = $1 and state = 'draft'", [postId]);
        if (!rowCount) throw ApplicationFailure.nonRetryable('no such draft');
      }
      export const release = async (postId: string) => void (await pool.query("update posts set state = 'free' where id = $1", [postId]));
      export const publish = async (postId: string) => void (await pool.query('insert into publications values ($1)', [postId]));`,
    'workflows.ts': `import { proxyActivities } from '@temporalio/workflow';
      import type * as activities from './activities';
      const { claim, release, publish } = proxyActivities<typeof activities>({ startToCloseTimeout: '1m' });
      export async function post(postId: string) {
        await claim(postId);
        try { await publish(postId); } catch (error) { await release(postId); throw error; }
      }`,
    'worker.ts': `import { Worker } from '@temporalio/worker';
      import * as activities from './activities';
      const workflowsPath = new URL('./workflows.ts', import.meta.url).pathname;
      await (await Worker.create({ taskQueue: 'posts', workflowsPath, activities })).run();`,
    'client.ts': `import { Client } from '@temporalio/client';
      import { post } from './workflows';
      await new Client().workflow.execute(post, { taskQueue: 'posts', workflowId: 'post', args: ['p1'] });`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const { exitCode, stdout, stderr } = await commandIn(folder).cli(['init']);
  expect(exitCode, stdout + stderr).toBe(0);
  // Only a trial that gets past claim, after the clean one has, can show what undoes it.
  expect(readFileSync(join(folder, 'post.suite.ts'), 'utf8')).toContain("claim: 'release'");
});
