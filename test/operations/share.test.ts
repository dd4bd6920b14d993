import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { beforeAll, expect, test } from 'vitest';
import { startTemporal } from '../../dist/chaos/servers/temporal.js';
import { commandIn, fixture, hearing } from '../support/cli.ts';
import { tutorialProject } from '../support/project.ts';
import { scratchFolder, serverHost } from '../support/servers.ts';

const cwd = scratchFolder();
const { start, run } = commandIn(cwd);
const host = serverHost();
let flags, client;

beforeAll(async () => {
  const { address, namespace } = await startTemporal(host);
  flags = (name) => ['--temporal', address, '--namespace', namespace, '--share', name, '--concurrency', '2'];
  client = new Client({ connection: await Connection.connect({ address }), namespace });
});

test("workers take a run's trials, and those of one that dies are run again, each counted once", async () => {
  const suite = fixture('shared.ts');
  const [dying, living] = ['dying', 'living'].map((MACHINE) =>
    start(['worker', suite, ...flags('ci-1')], { env: { MACHINE } }),
  );
  await Promise.all([dying, living].map((worker) => hearing(worker)('Waiting')));
  const leading = start(['run', suite, '--depth', '1', '--exhaustive', ...flags('ci-1')], {
    env: { MACHINE: 'leader' },
  });

  const { exitCode, report } = await leading.done;
  expect([(await dying.done).signal, (await living.done).exitCode]).toEqual(['SIGKILL', 0]);
  const { trials, suites, findings } = report;
  expect(suites[0].levels).toMatchObject([{ plans: trials.length - 1, ran: trials.length - 1 }]);
  expect(new Set(trials.map(({ taskQueue }) => taskQueue.replace(/-\d+$/, ''))).size).toBe(2);
  expect([exitCode, findings.map(({ invariant }) => invariant)]).toEqual([1, ['once']]);

  const attempts = [];
  for await (const { history } of client.workflow
    .list({ query: 'WorkflowType = "sharedBatch"' })
    .intoHistories())
    attempts.push(
      ...history.events.flatMap((event) => event.activityTaskStartedEventAttributes?.attempt ?? []),
    );
  expect(Math.max(...attempts)).toBeGreaterThan(1);

  writeFileSync(
    join(cwd, 'shared.mjs'),
    `export { default } from ${JSON.stringify(fixture('../../dist/suites/bugs/no-fence.js'))};`,
  );
  const [again, stale] = await Promise.all([
    run(['run', suite, ...flags('ci-1')]),
    run(['worker', 'shared.mjs', ...flags('ci-1')]),
  ]);
  expect([again.exitCode, again.stderr]).toEqual([2, expect.stringContaining('a name of its own')]);
  expect([stale.exitCode, stale.stderr]).toEqual([2, expect.stringContaining('another version')]);
});

test('a shared search uses the simulator on each machine, and covers plans', async () => {
  const tutorial = commandIn(tutorialProject(cwd, { fixed: false }));
  const worker = tutorial.start(['worker', 'trip.suite.ts', ...flags('ci-2')]);
  await hearing(worker)('Waiting');
  const { report } = await tutorial.run(['run', ...flags('ci-2')]);
  expect((await worker.done).exitCode).toBe(0);
  expect(report.findings.map(({ id }) => id).sort()).toEqual([
    'trip/atomic/unfinished-step',
    'trip/once/chargecard',
  ]);
  const simulated = report.trials.filter(({ engine }) => engine === 'simulated');
  expect(new Set(simulated.map(({ taskQueue }) => taskQueue)).size).toBe(2);
  expect(report.suites[0].levels[0].covered).toBeGreaterThan(0);
});
