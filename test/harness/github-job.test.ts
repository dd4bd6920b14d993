import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { commandIn } from '../support/cli.ts';
import { project } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();

/** The job for the package in a folder of a repository that has these files. */
async function jobFor(files, folder = '', name = 'saga-chaos') {
  const root = project(parent, { '.git/HEAD': '', [join(folder, 'a.suite.ts')]: '', ...files });
  const { stdout } = await commandIn(join(root, folder)).cli(['init', '--github'], { reject: true });
  const text = readFileSync(join(root, `.github/workflows/${name}.yml`), 'utf8');
  return { ...parse(text).jobs.search, text, stdout, root };
}

test.concurrent('the CI guide shows the job that init writes', async () => {
  const { text } = await jobFor({ 'package-lock.json': '{}' });
  const [, shown] = /```yaml\n(.*?)```/s.exec(readFileSync('docs/ci.md', 'utf8'));
  expect(text).toBe(shown.replace(/(?<=node-version: )\d+/, parseInt(process.versions.node)));
});

test.concurrent("a workspace's job is at the root, installs there, and searches in the package", async () => {
  const { steps, defaults, root, stdout } = await jobFor(
    {
      'package.json': '\ufeff{ "packageManager": "pnpm@10.4.1" }',
      'pnpm-lock.yaml': '',
      'apps/orders/package.json': '{ "devDependencies": { "saga-chaos": "file:../../../saga-chaos.tgz" } }',
    },
    'apps/orders',
    'saga-chaos-apps-orders',
  );
  expect(defaults).toEqual({ run: { 'working-directory': 'apps/orders' } });
  expect(steps.slice(3, 5)).toEqual([
    { run: 'npm install --global pnpm@10.4.1' },
    { run: 'pnpm i --frozen-lockfile', 'working-directory': '.' },
  ]);
  expect(steps.at(-1).with.path).toBe('apps/orders/saga-chaos-run');
  expect(existsSync(join(root, 'apps/orders/.github'))).toBe(false);
  expect(stdout).toContain('The job will not find ../../../saga-chaos.tgz');
});

test.concurrent.each([
  [
    { 'package.json': '{ "packageManager": "yarn@4.9.1" }', 'yarn.lock': '' },
    /corepack enable.*yarn install --immutable/s,
  ],
  [{ 'worker.py': 'import temporalio', 'uv.lock': '' }, /setup-python.*uv sync --locked/s],
  [
    { 'worker.py': 'import temporalio', '.venv/bin/python': '', 'requirements.txt': '' },
    /venv \.venv.*\.venv\/bin\/python -m pip install -r requirements\.txt/s,
  ],
  [{ 'main.go': 'import "go.temporal.io/sdk/worker"', 'go.mod': '' }, /setup-go.*go-version-file: go\.mod/s],
  [{ 'Main.java': 'import io.temporal.worker.Worker;' }, /setup-java/],
])('the job installs what %j needs', async (files, wanted) => {
  expect((await jobFor(files)).text).toMatch(wanted);
});
