import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandIn, descendantsOf, hearing, survivorsOf } from '../support/cli.ts';
import { tutorialProject } from '../support/project.ts';
import { pythonProject } from '../support/python.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();

const WORKER = `import { NativeConnection, Worker } from '@temporalio/worker';
import * as activities from './src/activities';

NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS })
  .then((connection) =>
    Worker.create({ connection, taskQueue: 'trips', workflowsPath: require.resolve('./src/workflows.ts'), activities }),
  )
  .then((worker) => worker.run());`;

test("the tutorial's saga has the same findings through its worker's command as in the harness's workers", async () => {
  const folder = tutorialProject(parent, { fixed: false });
  const command = `node --require ${JSON.stringify(join(process.cwd(), 'node_modules/tsx/dist/cjs/index.cjs'))} worker.ts`;
  const suite = readFileSync(join(folder, 'trip.suite.ts'), 'utf8');
  writeFileSync(join(folder, 'worker.ts'), WORKER);
  const { run } = commandIn(folder);
  const findings = async () => (await run(['run'])).report.findings.map(({ id, title }) => ({ id, title }));

  const inProcess = await findings();
  writeFileSync(
    join(folder, 'trip.suite.ts'),
    suite
      .replace(
        /workflowsPath: .*/,
        () => `workerCommand: ${JSON.stringify({ command, taskQueue: 'trips' })},`,
      )
      .replace(/activities: .*/, ''),
  );
  expect(inProcess.map(({ id }) => id)).toEqual(['trip/once/chargecard', 'trip/atomic/unfinished-step']);
  expect(await findings()).toEqual(inProcess);
});

test('timing faults reach a Python worker: a late signal, a timer that wins, and a death at a heartbeat', async () => {
  const { report, stdout } = await commandIn(await pythonProject(parent)).run(['run', 'races.ts']);
  const results = Object.fromEntries(
    report.trials.map(({ id, verdict, outcome }) => [
      id.replace('races/default/', ''),
      `${verdict}, ${outcome}`,
    ]),
  );
  expect(results, stdout).toMatchObject({
    'pack:timer-first.before': 'violated, compensated',
    'pack:heartbeat:heartbeat-kill.throttled': 'violated, compensated',
    'pack:heartbeat:heartbeat-kill.recorded': 'passed, completed',
    'signal:pay:message-delay.last': 'passed, compensated',
  });
});

test('a worker that replays a history passes over a skipped timer that has since fired', async () => {
  const folder = await pythonProject(parent, {
    'nap.ts': `import suite from './races.ts';
      export default { ...suite, workflow: 'Nap', input: () => [], interact: undefined, steps: { doze: null }, faults: {} };`,
  });
  const { exitCode, stdout, report } = await commandIn(folder).run([
    'run',
    'nap.ts',
    '--grep',
    'doze,2:worker-kill.before',
  ]);
  expect([exitCode, report.trials.map(({ outcome }) => outcome)], stdout).toEqual([
    0,
    ['completed', 'completed'],
  ]);
});

test('faults reach HTTPS, Redis and a declared proxy; a crash is a finding, and what got no fault is named', async () => {
  const { report, stdout } = await commandIn(await pythonProject(parent)).run([
    'run',
    'clients.ts',
    '--grep',
    'reset-peer.reply',
    '--repeat',
    '1',
  ]);
  const once = report.trials.filter(({ id }) => id.endsWith('.reply'));
  expect(
    Object.fromEntries(once.map(({ plan, verdict }) => [plan.faults[0].at.call, verdict])),
    stdout,
  ).toEqual({
    'GET /prices': 'passed',
    set: 'passed',
    echo: 'violated',
  });
  expect(report.findings.map(({ invariant }) => invariant)).toEqual(['alive']);
  expect(stdout).toContain('never connected to the address in UNUSED_URL');
  // Only an unconfined worker could call that host unseen.
  expect(stdout).not.toContain('in REMOTE_URL');
});

test('an activity on a queue that the command does not poll gets exit code 2', async () => {
  const folder = await pythonProject(parent, {
    'wrong.ts': "import suite from './clients.ts'; export default { ...suite, input: () => ['others'] };",
  });
  const { exitCode, stdout, stderr } = await commandIn(folder).cli(['run', 'wrong.ts']);
  expect([exitCode, stdout + stderr]).toEqual([
    2,
    expect.stringContaining('puts call on the queue "others"'),
  ]);
});

test('init learns a Python project', async () => {
  const folder = await pythonProject(parent);
  for (const file of ['rental.suite.ts', 'races.py', 'clients.py']) rmSync(join(folder, file));
  const { exitCode, stdout, stderr } = await commandIn(folder).cli(['init']);
  expect([exitCode, stdout], stderr).toEqual([
    0,
    expect.stringContaining('hold_bike is undone by release_bike'),
  ]);
  expect(readFileSync(join(folder, 'Rental.suite.ts'), 'utf8')).toContain(
    "workerCommand: { command: '.venv/bin/python worker.py', taskQueue: 'rentals' }",
  );
});

test.each([
  ['workflow', "workflow: 'Rentals'", "does not have the suite's workflow"],
  [
    'compensation',
    "steps: { ...suite.steps, charge: 'refunds' }",
    'there is no activity "refunds". Did you mean "refund"?',
  ],
])('a misspelt %s gets exit code 2', async (_, change, message) => {
  const folder = await pythonProject(parent, {
    'wrong.ts': `import suite from './rental.suite.ts'; export default { ...suite, ${change} };`,
  });
  const { exitCode, stdout, stderr } = await commandIn(folder).cli(['run', 'wrong.ts']);
  expect([exitCode, stdout + stderr]).toEqual([2, expect.stringContaining(message)]);
});

test('no worker outlives a harness that is killed', async () => {
  const started = commandIn(await pythonProject(parent)).start(['run']);
  await hearing(started)('seen in a trial');
  const processes = await descendantsOf(started.child.pid);
  expect(processes.map(({ command }) => command)).toContain('.venv/bin/python worker.py');
  started.child.kill('SIGKILL');
  await expect.poll(() => survivorsOf(processes)).toEqual([]);
});
