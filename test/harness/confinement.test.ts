import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import { expect, onTestFinished, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { listen } from '../support/listen.ts';
import { project } from '../support/project.ts';
import { pythonProject } from '../support/python.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();

/** A listener on loopback that stands in for a tunnel to production. */
async function production() {
  const heard = [];
  const { server, url } = await listen({}, (_, response) => response.end('{}'));
  server.on('connection', () => heard.push(1));
  onTestFinished(() => server.close().closeAllConnections());
  const entry = `localhost:${new URL(url).port}`;
  return { url: `http://${entry}`, heard, entry };
}

async function fixedAddresses(url, more = {}) {
  const command = { command: '.venv/bin/python fixed_addresses.py', taskQueue: 'rentals' };
  return pythonProject(parent, {
    '.env': `CARDS_URL=${url}\nHEALTH_PORT=${await getPort()}\n`,
    'fixed.suite.ts': `import suite from './rental.suite.ts';
      export default { ...suite, webServer: undefined, ...${JSON.stringify({ workerCommand: command, ...more })} };`,
  });
}

test("a worker's command does not reach a listener that its own .env names, and the error has the line to add", async () => {
  const { url, heard, entry } = await production();
  const { exitCode, stdout, stderr } = await commandIn(await fixedAddresses(url)).run([
    'run',
    'fixed.suite.ts',
  ]);
  expect(stdout + stderr).toContain(`charge failed after it was refused a connection to ${entry}`);
  expect(stdout + stderr).toContain(`hosts: ['${entry}']`);
  expect([exitCode, heard]).toEqual([2, []]);
});

test('with that line, faults land on the calls of several copies whose addresses are all written into the code', async () => {
  const { url, entry } = await production();
  const folder = await fixedAddresses(url, { hosts: [entry] });
  const faults = [
    { kind: 'reset-peer', at: at('hold_bike', 1, { call: 'commit', nth: 1 }), side: 'reply' },
    { kind: 'reset-peer', at: at('charge', 1, { call: 'POST /card/do/:id', nth: 1 }), side: 'reply' },
    { kind: 'worker-kill', at: at('charge'), side: 'after' },
  ];
  const pinned = faults.map((fault) => ({ suite: 'fixed', plan: { input: 'default', faults: [fault] } }));
  writeFileSync(join(folder, 'saga-chaos.known.json'), JSON.stringify({ formatVersion: 1, pinned }));
  const { report } = await commandIn(folder).run(['run', 'fixed.suite.ts', '--pinned', '--repeat', '1']);

  expect(Object.fromEntries(report.trials.map(({ id, verdict }) => [id, verdict]))).toEqual({
    'fixed/default/clean': 'passed',
    'fixed/default/hold_bike:commit:reset-peer.reply': 'violated',
    'fixed/default/charge:post-card-do-id:reset-peer.reply': 'passed',
    'fixed/default/charge:worker-kill.after': 'passed',
  });
  expect(report.suites[0].notes.join('\n')).not.toMatch(/did not start|refused/);
});

const callingSuite = (url, more = '') => ({
  'workflows.ts': `import { proxyActivities } from '@temporalio/workflow';
    export const order = () => proxyActivities({ startToCloseTimeout: '1m' }).charge();`,
  'order.suite.ts': `export default { workflowsPath: './workflows.ts', workflow: 'order', input: () => [], ${more}
    activities: { charge: async () => (await fetch('${url}', { method: 'PUT' })).status } };`,
});

test('a TypeScript worker does not reach such a listener either', async () => {
  const { url, heard, entry } = await production();
  const { exitCode, stdout, stderr } = await commandIn(project(parent, callingSuite(url))).run(['run']);
  expect(stdout + stderr).toContain(`hosts: ['${entry}']`);
  expect([exitCode, heard]).toEqual([2, []]);
});

test("a web server's refusal is not laid on the saga", async () => {
  const { url, heard, entry } = await production();
  const suite = callingSuite(
    "' + process.env.SHOP_URL + '",
    "webServer: { command: 'node shop.mjs', urlVariable: 'SHOP_URL' },",
  );
  const shop = `import { createServer } from 'node:http';
    createServer(({ socket }, response) => fetch('${url}').then(() => response.end(), () => socket.destroy())).listen(process.env.PORT);`;
  suite['workflows.ts'] = suite['workflows.ts'].replace("'1m'", "'1m', retry: { maximumAttempts: 1 }");
  const { exitCode, stdout, stderr, report } = await commandIn(
    project(parent, { ...suite, 'shop.mjs': shop }),
  ).run(['run']);
  expect(stdout + stderr).toContain(`hosts: ['${entry}']`);
  expect([exitCode, report.findings, heard]).toEqual([3, [], []]);
  expect(report.suites[0].notes).toContain(`Connections to ${entry} were refused, as it is not in hosts.`);
});

test('where the system cannot confine a command, it is not run until the user says so', async () => {
  const { url, heard } = await production();
  const prepare = `python3 -c "import urllib.request as r; r.urlopen('${url}')"; exit 1`;
  const folder = project(parent, callingSuite(url, `prepare: ${JSON.stringify(prepare)},`));
  mkdirSync(join(folder, 'bin'));
  writeFileSync(join(folder, 'bin/bwrap'), '#!/bin/sh\necho "bwrap: Permission denied" >&2; exit 1');
  chmodSync(join(folder, 'bin/bwrap'), 0o755);
  const run = (...flags) =>
    commandIn(folder).run(['run', ...flags], { env: { PATH: `${join(folder, 'bin')}:${process.env.PATH}` } });

  const { exitCode, stdout, stderr } = await run();
  expect(stdout + stderr).toMatch(/was not run[^]*Permission denied[^]*sysctl[^]*--unconfined/);
  expect([exitCode, heard]).toEqual([2, []]);
  await run('--unconfined');
  expect(heard).toEqual([1]);
});
