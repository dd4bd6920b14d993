import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { runSuite } from 'saga-chaos/harness';
import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { project, tutorialProject } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();

test('in an empty project, init writes a saga that passes from a test, with only the servers it needs', async () => {
  const folder = project(parent);
  expect((await commandIn(folder).cli(['init'])).exitCode).toBe(0);

  const output = join(folder, 'run');
  const report = await runSuite(join(folder, 'placeOrder.suite.ts'), {
    grep: 'charge:',
    maxTrials: 8,
    output,
  });
  expect([report.exitCode, report.trials.length]).toEqual([0, 8]);
  expect(report.suites[0].invariants.checked).toContain('once');
  expect(existsSync(join(output, 'logs/postgres.log'))).toBe(false);
});

test('runSuite rejects on a mistake', async () => {
  await expect(runSuite('missing.suite.ts')).rejects.toThrow('neither a bundled suite nor a file');
});

test('in a project with a saga, init writes the suite that the tutorial shows, and overwrites nothing', async () => {
  const folder = tutorialProject(parent, { fixed: false });
  const [suite, job] = [join(folder, 'trip.suite.ts'), join(folder, '.github/workflows/saga-chaos.yml')];
  const { cli } = commandIn(folder);
  const inTheTutorial = readFileSync(suite, 'utf8');
  rmSync(suite);

  expect((await cli(['init'])).stdout).toContain('init --github');
  expect(readFileSync(suite, 'utf8')).toBe(inTheTutorial);
  expect(existsSync(job)).toBe(false);

  writeFileSync(suite, 'mine');
  await cli(['init', '--github']);
  expect([readFileSync(suite, 'utf8'), existsSync(job)]).toEqual(['mine', true]);
});

test('a project with Temporal code and no workflow gets exit code 2, and no toy saga', async () => {
  const folder = project(parent, { 'client.ts': "import '@temporalio/client';" });
  const { exitCode, stderr } = await commandIn(folder).cli(['init']);
  expect([exitCode, stderr, existsSync(join(folder, 'saga'))]).toEqual([
    2,
    expect.stringContaining('No workflow was found'),
    false,
  ]);
});

test.each(['workflow', 'activity'])('saga-chaos/%s loads none of the harness', async (entry) => {
  const hook = `export const load = (url, context, next) => { if (/dist\\/(chaos|suites)\\//.test(url)) throw new Error(url); return next(url, context); }`;
  const script = (name) =>
    `(await import('node:module')).register('data:text/javascript,${encodeURIComponent(hook)}'); await import('saga-chaos/${name}');`;
  const load = (name) =>
    execa(process.execPath, ['--input-type=module', '-e', script(name)], { reject: false });
  expect([(await load(entry)).exitCode, (await load('harness')).exitCode]).toEqual([0, 1]);
});
