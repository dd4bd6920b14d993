import { expect, test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { API, expectDoubleCharge, hostedOrder, on } from '../support/hosted.ts';
import { pythonProject } from '../support/python.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const { run } = commandIn(folder);

test.each([
  ['temporal', ':reset-peer.reply'],
  ['simulated', ':down'],
])(
  'on %s, every client reaches the stand-in, also as the worker starts, and meets %s',
  async (engine, fault) => {
    const { exitCode, report } = await run([
      'run',
      fixture('hosted/clients.ts'),
      '--engine',
      engine,
      '--grep',
      fault,
    ]);
    const hit = report.trials.flatMap(({ plan, faults }) => (faults[0]?.fired ? plan.faults[0].at.call : []));
    expect(new Set(hit)).toEqual(
      new Set(
        ['fetch', 'pool', 'agent', 'proxy', 'https', 'axios', 'v1/charges'].map((name) => `POST /${name}`),
      ),
    );
    expect(report.suites[0].notes.join()).toMatch(/outside any activity.*POST \/agent at api.payments.test/);
    expect(exitCode).toBe(0);
  },
);

test('a saga that fails on a made-up reply, and a host with no stand-in, each get the line to add', async () => {
  const [picky, refused] = await Promise.all([
    run(['run', hostedOrder(folder, 'picky', 'picky', on(true)), '--list']),
    run(['run', hostedOrder(folder, 'refused', 'key', {}), '--list']),
  ]);
  expect([picky.exitCode, refused.exitCode]).toEqual([2, 2]);
  expect(picky.stderr).toContain(`'${API}': { replies: { 'POST /v1/charges': { status: 'succeeded' } } }`);
  expect(refused.stderr).toContain(`standIns: { '${API}': true }`);
});

test('a Python worker with a hard-coded HTTPS host is searched against a stand-in', async () => {
  await expectDoubleCharge(await pythonProject(folder), '.venv/bin/python hosted.py');
});
