import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { execaNode } from 'execa';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';

const { scripts } = JSON.parse(readFileSync('package.json', 'utf8'));

async function filesOf(command) {
  const flags = scripts[command].split('vitest run ')[1].split(' ');
  const { stdout } = await execaNode('node_modules/vitest/vitest.mjs', [
    'list',
    '--filesOnly',
    ...flags,
    '--json',
  ]);
  return JSON.parse(stdout).map(({ file }) => relative('.', file));
}

test('every test file belongs to exactly one command', async () => {
  const commands = Object.keys(scripts).filter((name) => /^test(:|$)/.test(name));
  expect(commands).toEqual(['test', 'test:integration', 'test:nightly', 'test:examples']);
  const files = globSync('**/*.{test,spec}.*', { ignore: ['**/node_modules', 'dist', 'examples'] });
  expect((await Promise.all(commands.map(filesOf))).flat().sort()).toEqual(files.sort());
});

test("GitHub's nightly jobs together run all of test:nightly", async () => {
  const jobs = readFileSync('.github/workflows/nightly.yml', 'utf8');
  const folders = [...jobs.matchAll(/test:nightly -- (.*)/g)].flatMap(([, line]) => line.split(' '));
  const files = await filesOf('test:nightly');
  expect(files.filter((file) => !folders.some((folder) => file.startsWith(`${folder}/`)))).toEqual([]);
  expect(files).toContain('test/model/real-model.test.ts');
});
