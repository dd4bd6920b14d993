import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startPayments } from '../fixtures/hosted/payments.ts';
import { commandIn, fixture } from '../support/cli.ts';
import { API, hostedOrder, on } from '../support/hosted.ts';
import { project } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const { cli, run } = commandIn(folder);
const LOST_REPLY = ['--grep', 'charge:post-v1-charges:reset-peer.reply'];
/** The fixture has no way to take back a shipment, or to bar a charge that arrives after its refund. */
const SOUND = { harmless: ['ship'], faults: { 'late-effect': false } };

const order = (...given) => hostedOrder(folder, ...given);
const ids = (all) => all.map(({ id }) => id).sort();

test('each source shows a double charge, and clears a saga that has a key or looks first', async () => {
  const mock = await startPayments();
  const document = on(fixture('hosted/payments.yaml'));
  const mocked = { ...on('${PAYMENTS_URL}'), env: { PAYMENTS_URL: mock.url } };
  const { report } = await run([
    'run',
    ...[order('plain-none', 'none', on(true)), order('plain-key', 'key', on(true))],
    order('plain-look', 'look', on(true)),
    ...[order('document-none', 'none', document), order('document-look', 'look', document)],
    ...[order('mock-none', 'none', mocked), order('mock-key', 'key', mocked)],
    ...LOST_REPLY,
  ]);
  expect(ids(report.findings)).toEqual(
    ['document-none', 'mock-none', 'plain-none'].map((name) => `${name}/once/charge`),
  );
  expect(report.findings[0].observed).toBe('the stand-in applied POST /v1/charges 2 times');
  expect(new Set(report.questions.map(({ suite }) => suite))).toEqual(
    new Set(['plain-key', 'plain-look', 'plain-none']),
  );
  expect(ids(report.questions)).toContain('plain-look/question/misled');
  const [answer] = report.questions.find(({ id }) => id === 'plain-key/question/made-up').answers;
  expect(answer).toContain(
    `standIns: { '${API}': { replies: { 'POST /v1/charges': {}, 'POST /v1/shipments': {}`,
  );
});

test('record masks credentials, and its recording serves a search that leaves the sandbox alone', async () => {
  const sandbox = await startPayments();
  const hosts = [`127.0.0.1:${sandbox.port}`];
  const suite = order('sandbox', 'look', { hosts }, sandbox.url);
  const file = `./recordings/127.0.0.1-${sandbox.port}.har`;
  expect((await cli(['record', suite])).stdout).toContain(`standIns: { '${hosts[0]}': '${file}' }`);
  const text = readFileSync(join(folder, file), 'utf8');
  expect(text).toContain('/v1/refunds');
  expect(text).not.toMatch(/9f8e7d6c5b4a|hush-hush|c00k1e/);
  expect((await cli(['record', suite])).stderr).toContain('--force');

  sandbox.heard.length = 0;
  const { report } = await run([
    'run',
    order('recorded-none', 'none', on(file)),
    order('recorded-look', 'look', { hosts, standIns: { [hosts[0]]: file } }, sandbox.url),
    ...LOST_REPLY,
  ]);
  expect([ids(report.findings), report.questions]).toEqual([['recorded-none/once/charge'], []]);
  expect(sandbox.heard).toEqual([]);
});

test.each([
  ['a document', () => fixture('hosted/payments.yaml')],
  [
    'a recording',
    async () => {
      const sandbox = await startPayments();
      await cli([
        'record',
        order('whole-sandbox', 'look', { hosts: [`127.0.0.1:${sandbox.port}`] }, sandbox.url),
      ]);
      return `./recordings/127.0.0.1-${sandbox.port}.har`;
    },
  ],
])('a whole search of a saga with keys, on %s, raises no false alarm', async (_, source) => {
  // Neither source shows what a refund does to the list of charges, which a retried refund reads.
  const settings = on({ source: await source(), replies: { 'GET /v1/charges': {} } });
  const { report } = await run(['run', order('whole', 'key', { ...settings, ...SOUND })]);
  expect([ids(report.findings), ids(report.questions), report.exitCode]).toEqual([[], [], 0]);
});

const application = (activity) => ({
  'src/workflows.ts': `import { proxyActivities } from '@temporalio/workflow';
    const { charge, mail } = proxyActivities<any>({ startToCloseTimeout: '1m' });
    export async function pay(orderId: string) { await charge(orderId); await mail(orderId); }`,
  'src/worker.ts': `import { Worker } from '@temporalio/worker';
    const post = async (url: string, order = '') => (await fetch(url, { method: 'POST', body: JSON.stringify({ order }) })).json();
    async function main() {
      await post('https://login.payments.test/token');
      const activities = {
        async charge(order: string) {
          const { status } = await post('https://${API}/v1/charges', order);
          if (status !== 'succeeded') throw new Error('declined');
        },
        mail: ${activity},
      };
      await Worker.create({ taskQueue: 'pay', workflowsPath: require.resolve('./workflows'), activities });
    }
    main();`,
  'api/payments.yaml': readFileSync(fixture('hosted/payments.yaml'), 'utf8'),
  'api/cut-off.har': '{"log":',
});

async function initOn(activity) {
  const own = project(folder, application(activity));
  const result = await commandIn(own).cli(['init']);
  return { ...result, suite: readFileSync(join(own, 'pay.suite.ts'), 'utf8') };
}

test("init gives a stand-in to each host that the saga or its starting worker calls, from the project's document if it has one", async () => {
  const { exitCode, stderr, suite } = await initOn(
    "(order: string) => post('https://mail.test/send', order)",
  );
  expect([exitCode, stderr]).toEqual([0, expect.stringContaining('Left api/cut-off.har aside')]);
  expect(suite.match(/(?<=^ {4})'.*\.test': .*/gm)).toEqual([
    `'${API}': './api/payments.yaml',`,
    "'login.payments.test': true,",
    "'mail.test': true,",
  ]);
  expect(suite.match(/GUESS: \S+\.test/g)).toEqual(['GUESS: login.payments.test', 'GUESS: mail.test']);
});

test('init still writes a suite when a connection that is not HTTP is refused', async () => {
  const { exitCode, stderr, suite } = await initOn(
    "() => require('node:events').once(require('node:net').connect(25, 'smtp.test'), 'connect')",
  );
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('refused a connection to smtp.test')]);
  expect(suite).toContain(`'${API}': './api/payments.yaml',`);
});
