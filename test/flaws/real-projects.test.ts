// The shapes that production projects have and demos lack, each in a small project.
import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execaNode } from 'execa';
import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { project } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();

const ACTIVITIES = ['hold', 'release', 'pay'].map((name) => `async ${name}() {}`).join(', ');

/** It has a bug: a hold whose reply is lost is never released. `hold` is called on line 4. */
const sale = (head, name = 'sell') => `${head}
  export async function ${name}(id: string) {
    if (!id) await activities.hold('');
    await activities.hold(id);
    try {
      await activities.pay(id);
    } catch (error) {
      await activities.release(id);
      throw error;
    }
  }`;
const PROXY =
  "import * as sdk from '@temporalio/workflow'; const activities = sdk.proxyActivities({ startToCloseTimeout: '1m', retry: { maximumAttempts: 2 } });";

const worker = (options) => `
  const { Worker } = require('@temporalio/worker');
  Worker.create({ taskQueue: 'sales', activities: { ${ACTIVITIES} }, ${options} }).then((worker) => worker.run());`;
const FROM_SOURCE = worker("workflowsPath: __dirname + '/workflows.ts'");

async function suiteOf(folder, code = 0, name = 'sell', ...flags) {
  const { exitCode, all } = await commandIn(folder).cli(['init', ...flags], { all: true });
  expect(exitCode, all).toBe(code);
  return { all, suite: readFileSync(join(folder, `${name}.suite.ts`), 'utf8') };
}

async function expectBugAt(folder, place) {
  const flags = ['--depth', '1', '--grep', 'hold:fail.after', '--repeat', '1'];
  const { report, stdout, stderr } = await commandIn(folder).run(['run', ...flags]);
  expect(report?.findings, stderr).toMatchObject([{ steps: ['hold'] }]);
  expect(/Where +(\S+)/.exec(stdout)[1]).toBe(place);
}

test('a pinned workflow runs, beside a .swcrc that no longer compiles', async () => {
  const folder = project(parent, {
    '.swcrc': '{ "jsc": { "optionOfAnOlderVersion": true } }',
    'workflows.ts': `${sale(PROXY)}\nsdk.setWorkflowOptions({ versioningBehavior: 'PINNED' }, sell);`,
    'worker.js': FROM_SOURCE,
  });
  expect((await suiteOf(folder)).suite).toContain("hold: 'release'");
  await expectBugAt(folder, 'workflows.ts:4');
});

test("the worker's own bundle is run, with the settings that only its build script has", async () => {
  const folder = project(parent, {
    'workflows.ts': sale(`${PROXY} import '@shop/settings';`),
    'settings.js': '',
    'bundle.js': `
      const { bundleWorkflowCode } = require('@temporalio/worker');
      bundleWorkflowCode({
        workflowsPath: __dirname + '/workflows.ts',
        webpackConfigHook: (config) => ((config.resolve.alias['@shop/settings'] = __dirname + '/settings.js'), config),
      }).then(({ code }) => require('node:fs').writeFileSync('flows.bundle', code));`,
    'worker.js': worker("workflowBundle: { codePath: __dirname + '/flows.bundle' }"),
  });
  await execaNode('bundle.js', { cwd: folder });
  expect((await suiteOf(folder)).suite).toMatch(/bundleFromWorker: true.*hold: 'release'/s);
  await expectBugAt(folder, 'workflows.ts:4');
});

test("a finding points past a wrapper of the workspace's, to the workflow that called it", async () => {
  const folder = project(parent, {
    'wrapper/package.json': '{}',
    'wrapper/index.ts': `${PROXY}
      const later = (name) => (id) => ({ then: (resolve, reject) => activities[name](id).then(resolve, reject) });
      export default new Proxy({}, { get: (_, name) => later(name) });`,
    'workflows.ts': sale("import activities from './wrapper';").replace(
      "await activities.hold('')",
      'return',
    ),
    'worker.js': FROM_SOURCE,
  });
  await suiteOf(folder);
  await expectBugAt(folder, 'workflows.ts:4');
});

test('init builds a workspace, and finds through the start script a worker that a library makes', async () => {
  const tsc = `node ${resolve('node_modules/typescript/bin/tsc')} --noCheck --noResolve --module commonjs --target es2022 --outDir dist src/*.ts`;
  const root = project(parent, {
    'kit/package.json': JSON.stringify({ main: 'dist/index.js', scripts: { build: tsc } }),
    'kit/src/index.ts': `
      import * as sdk from '@temporalio/worker';
      export async function serve(flows: string, activities: object) {
        const connection = await sdk.NativeConnection.connect({ address: 'temporal.invalid:7233' });
        await (await sdk.Worker.create({ connection, taskQueue: 'sales', workflowsPath: flows, activities })).run();
      }`,
    'shop/package.json': JSON.stringify({
      dependencies: { kit: '*' },
      scripts: { build: tsc, start: 'ROLE=jobs NODE_OPTIONS=--no-warnings node dist/app.js consume' },
    }),
    'shop/src/app.ts': `
      import { serve } from 'kit';
      if (process.env.ROLE === 'jobs' && process.argv[2] === 'consume') serve(require.resolve('./flows'), { ${ACTIVITIES} });`,
    'shop/src/flows.ts': sale(PROXY),
  });
  const folder = join(root, 'shop');
  symlinkSync(join(root, 'kit'), join(root, 'node_modules/kit'));

  const { suite } = await suiteOf(folder);
  for (const part of [
    "workflowsPath: './src/flows.ts'",
    "workerFile: './dist/app.js'",
    "workerArgs: ['consume']",
    "prepare: ['cd ../kit && npm run build', 'npm run build']",
    "env: { ROLE: 'jobs' }",
  ])
    expect(suite).toContain(part);
  // As in a fresh checkout.
  for (const built of ['kit/dist', 'shop/dist']) rmSync(join(root, built), { recursive: true });
  await expectBugAt(folder, 'src/flows.ts:4');
});

test('an error of a thousand lines is cut to its cause, and a log has the rest', async () => {
  const folder = project(parent, {
    'a.suite.mjs': `throw new Error(['The ledger has no such table', ...Array.from({ length: 1000 }, (_, row) => 'row ' + row)].join('\\n'));`,
  });
  const { exitCode, stderr } = await commandIn(folder).cli(['run']);
  expect([exitCode, stderr.split('\n').length]).toEqual([2, 6]);
  expect(stderr).toContain('The ledger has no such table');
  expect(readFileSync(join(folder, /is in (.*)/.exec(stderr)[1]), 'utf8')).toContain('row 500');
});

/** No word in it says what went wrong. */
const BANK = {
  'schema.sql': 'create table konten (name text, stand int); create table posten (id text primary key);',
  'activities.ts': `
    import pg from 'pg';
    const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL }).on('error', () => {});
    export const alpha = async () => (await pool.query('select stand from konten')).rows[0] ?? null;
    export const beta = async (id) => void (await pool.query('insert into posten values ($1) on conflict do nothing', [id]));
    export const gamma = async (id) => void (await pool.query('delete from posten where id = $1', [id]));
    export const delta = async () => void (await pool.query('update konten set stand = 0'));
    export const epsilon = async () => null;
    export const zeta = async () => {};`,
  'workflows.ts': `${PROXY}
    export async function early(id: string) {
      if (!(await activities.alpha())) return { lage: 'unbekannt' };
      await activities.beta(id);
      return { lage: 'fertig' };
    }
    export async function undone(id: string) {
      await activities.beta(id);
      if (await activities.alpha()) await activities.delta();
      else await activities.gamma(id);
    }
    export async function caught(id: string) {
      try {
        await activities.beta(id);
        (await activities.epsilon()).stand;
      } catch {
        await activities.zeta(id);
      }
    }`,
};

function bank() {
  const folder = project(parent, BANK);
  symlinkSync(resolve('node_modules/pg'), join(folder, 'node_modules/pg'));
  return folder;
}

test.each([
  ['early', 'it left nothing changed, and never came to beta'],
  ['undone', 'it left nothing changed, and never came to delta'],
  ['caught', 'it ended with zeta, in a catch block'],
])('%s stops short for lack of data, which init does not learn as success', async (name, cause) => {
  const folder = bank();
  expect((await suiteOf(folder, 2, name, '--workflow', name)).all).toContain(cause);
  const { exitCode, report } = await commandIn(folder).run(['run', '--max-trials', '1']);
  expect([exitCode === 0, report.trials[0].outcome === 'completed']).toEqual([false, false]);
});

test('with the data in place, a branch that is not taken is no failure', async () => {
  const folder = bank();
  writeFileSync(join(folder, 'seed.sql'), "insert into konten values ('a', 5);");
  expect((await suiteOf(folder, 0, 'undone', '--workflow', 'undone')).all).toContain(
    'it ends as "completed"',
  );
});

test('an activity starts a workflow with a search attribute, and an interceptor that reports failures undoes nothing', async () => {
  const folder = project(parent, {
    'workflows.ts': `${PROXY} export async function sell(id: string) { await activities.hold(id); await activities.pay(id); }`,
    'shared/dist/watch.js': `const sdk = require('@temporalio/workflow');
      const { count } = sdk.proxyActivities({ startToCloseTimeout: '1m' });
      exports.interceptors = () => ({ inbound: [{ execute: (input, next) => next(input).catch(async (error) => { await count(); throw error; }) }] });`,
    'shared/dist/more.js': 'exports.count = async () => {};',
    'worker.js': `const { Client, Connection } = require('@temporalio/client');
      const client = Connection.connect().then((connection) => new Client({ connection, namespace: 'production' }));
      const hold = async (id) => void (await (await client).workflow.signalWithStart('elsewhere', {
        taskQueue: 'other', workflowId: 'other-' + id, signal: 'go', searchAttributes: { Tenant: ['a'] } }));
      require('@temporalio/worker').Worker.create({
        taskQueue: 'sales', workflowsPath: __dirname + '/workflows.ts',
        interceptors: { workflowModules: [__dirname + '/shared/dist/watch.js'] },
        activities: { hold, async pay() {}, ...require('./shared/dist/more.js') },
      }).then((worker) => worker.run());`,
  });
  const { suite } = await suiteOf(folder);
  expect(suite).toContain("error ? 'failed' : 'completed'");
  expect(suite).not.toContain('count');
});

test('a script that only waits is given up, and is not blamed for what the real worker lacks', async () => {
  const folder = project(parent, {
    'package.json': JSON.stringify({ scripts: { dev: 'node watch.js' } }),
    // It would start the worker if it were given its two minutes.
    'watch.js': "console.log('Waiting for changes'); setTimeout(() => require('./worker.js'), 100_000);",
    'workflows.ts': sale(PROXY),
    'worker.js': FROM_SOURCE.replace('async pay() {}', "pay: () => fetch('nowhere')"),
  });
  const { all, suite } = await suiteOf(folder, 2);
  expect(suite).toContain("workerFile: './worker.js'");
  expect(all).toContain('Failed to parse URL');
  expect(all).not.toContain('Waiting for changes');
});
