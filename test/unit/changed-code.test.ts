import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { attempts, journal } from '../support/journals.ts';
import { scratchFolder } from '../support/servers.ts';

const cwd = scratchFolder();
const git = (...args) =>
  execa('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd });
const activities = (line) =>
  ['reserve', 'pay', 'refund']
    .map((name) => `export function ${name}() {\n${'  step();\n'.repeat(9)}${name === 'pay' ? line : ''}}\n`)
    .join('\n');

async function changed(GITHUB_BASE_REF = '') {
  const script = `import { changedActivities } from ${JSON.stringify(resolve('dist/chaos/run/changed-code.js'))};
    console.log(String(await changedActivities([${JSON.stringify(journal({ entries: attempts('reserve pay ship') }))}])));`;
  const options = { cwd, env: { GITHUB_BASE_REF } };
  return (await execa(process.execPath, ['--input-type=module', '--eval', script], options)).stdout;
}

test('an activity counts as changed when its body has, in the working tree or in a pull request', async () => {
  expect(await changed()).toBe('');
  await git('init');
  writeFileSync(join(cwd, 'activities.ts'), activities(''));
  await git('add', '.');
  await git('commit', '-m', 'first');
  writeFileSync(join(cwd, 'activities.ts'), activities('  charge();\n'));
  expect(await changed()).toBe('pay');
  await git('commit', '-am', 'second');
  expect([await changed(), await changed('main')]).toEqual(['', 'pay']);
});
