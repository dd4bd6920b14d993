// Installs the package as users do, outside the checkout. The git URL has the last commit only.
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { readReport } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();

async function packed() {
  const { stdout } = await execa('npm', ['pack', '--silent', '--pack-destination', parent]);
  return join(parent, stdout.trim().split('\n').at(-1));
}

const sdk = (version) =>
  ['activity', 'client', 'worker', 'workflow'].map((name) => `@temporalio/${name}@${version}`);

test.each([
  ['npm pack', packed, []],
  ['a git URL', () => `git+file://${resolve('.')}`, []],
  ['npm pack, beside the oldest supported SDK', packed, sdk('1.13.0')],
  ['npm pack, beside an older one', packed, sdk('1.11.1')],
])('installed from %s', async (_, source, theirs) => {
  const cwd = mkdtempSync(join(parent, 'project-'));
  const sh = (command, ...args) => execa(command, args, { cwd });
  writeFileSync(join(cwd, 'package.json'), '{}');
  if (theirs.length > 0) await sh('npm', 'install', '--save-exact', ...theirs);
  await sh('npm', 'install', await source());

  const chaos = async (...args) => (await sh('npm', 'exec', '--no', '--', 'saga-chaos', ...args)).stdout;
  expect(await chaos('run', 'order', '--max-trials', '24', '--output', 'order')).toContain(
    'PASSED  24 trials',
  );
  const { history } = readReport(join(cwd, 'order')).trials[0];
  expect(readFileSync(join(cwd, 'order', history), 'utf8')).toContain(btoa('json/plain'));
  await chaos('replay', join('order', history), '--suite', 'order');
  await chaos('init');
  expect(await chaos('run')).toContain('PASSED');

  const flags = '--noEmit --strict --skipLibCheck --module nodenext --target es2022'.split(' ');
  await sh(process.execPath, resolve('node_modules/typescript/bin/tsc'), ...flags, 'placeOrder.suite.ts');
});
