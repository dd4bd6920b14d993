import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { project } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const ACCOUNTS = '{ "accounts": [{ "owner": "ada", "balance": 100 }] }\n';
const FILES = {
  'data/bank.json': ACCOUNTS,
  'src/workflows.ts': `import { proxyActivities } from '@temporalio/workflow';
import type * as activities from './activities';
const { withdraw } = proxyActivities<typeof activities>({ startToCloseTimeout: '1m' });
export async function cashOut(orderId: string): Promise<void> {
  await withdraw(orderId);
}`,
  'src/activities.ts': `import { readFileSync, writeFileSync } from 'node:fs';
export async function withdraw(orderId: string): Promise<void> {
  const bank = JSON.parse(readFileSync('data/bank.json', 'utf8'));
  bank.accounts[0].balance -= 5;
  writeFileSync('data/bank.json', JSON.stringify(bank));
}`,
};
const parent = scratchFolder();

test('init makes a store of a JSON file that the saga changes, and the search finds a repeat in its copy', async () => {
  const folder = project(parent, FILES);
  const { cli, run } = commandIn(folder);
  const { exitCode, stderr } = await cli(['init']);
  expect(exitCode, stderr).toBe(0);
  expect(readFileSync(join(folder, 'cashOut.suite.ts'), 'utf8')).toContain("json: 'data/bank.json',");

  const { report } = await run(['run', '--grep', 'withdraw:fail.after', '--repeat', '1']);
  expect(report.findings).toMatchObject([{ id: 'cashOut/once/withdraw' }]);
  expect(readFileSync(join(folder, 'data/bank.json'), 'utf8')).toBe(ACCOUNTS);
});

test('a worker that keeps its JSON file in memory is started anew for each trial, and so passes', async () => {
  const folder = project(parent, {
    ...FILES,
    'src/activities.ts': `import { readFileSync, writeFileSync } from 'node:fs';
const bank = JSON.parse(readFileSync('data/bank.json', 'utf8'));
export async function withdraw(orderId: string): Promise<void> {
  if (bank.lastOrder === orderId) return;
  if ((bank.accounts[0].balance -= 40) < 0) throw new Error('no funds');
  writeFileSync('data/bank.json', JSON.stringify(Object.assign(bank, { lastOrder: orderId })));
}`,
  });
  const { cli, run } = commandIn(folder);
  const { exitCode, stderr } = await cli(['init']);
  expect(exitCode, stderr).toBe(0);
  const { report } = await run(['run', '--grep', 'withdraw:fail.after', '--max-time', '90']);
  expect([report.exitCode, report.findings]).toEqual([0, []]);
  expect(report.suites[0].notes.join()).toContain('Each had a new worker');
});
