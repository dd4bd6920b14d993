import { expect, test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { certificate } from '../support/listen.ts';
import { scratchFolder } from '../support/servers.ts';
import { openUi } from '../support/ui.ts';
import { newPage } from './browser.ts';
import { planRunner, resetInUi } from './temporal-ui.ts';

const desk = scratchFolder();
const TIME_OUT = { kind: 'execution-timeout', at: at('pay.charge'), side: 'before' };

const stepsOf = async (saga) =>
  (await saga.fetchHistory()).events
    .flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? [])
    .filter((name) => !name.endsWith('.model'));

// The library's record would notice any state but its trial's.
test('each reset to the first task ends as a clean trial does, with each step once', async () => {
  const run = await planRunner(desk)('order', ['declined'], ['success', TIME_OUT]);
  const trials = ['declined/clean', 'success/clean', 'success/pay.charge:execution-timeout.before'].map(
    (id) => run.report.trials.find((trial) => trial.id === `order/${id}`),
  );
  const { url, client, said } = await openUi(
    commandIn(desk).cli,
    trials[0].id,
    '--run',
    run.folder,
    '--live',
  );
  await expect.poll(said).toContain('No later state can be restored');
  const [declined, success, timedOut] = trials.map(({ workflowId }) => client.workflow.getHandle(workflowId));
  const [undone, done] = [await stepsOf(declined), await stepsOf(success)];
  expect(done).toEqual(['reserve.hold', 'pay.charge', 'ship.label']);
  expect(undone).toContain('reserve.undo');
  expect((await timedOut.describe()).status.name).toBe('TIMED_OUT');

  const { page } = await newPage();
  for (const [saga, outcome, steps] of [
    [declined, 'compensated', undone],
    [declined, 'compensated', undone],
    [success, 'completed', done],
    [success, 'completed', done],
    [timedOut, 'completed', done],
  ]) {
    const { workflowId, runId } = await saga.describe();
    const own = url.replace(/[^/]+\/[^/]+(?=\/timeline)/, `${workflowId}/${runId}`);
    await page.goto(own);
    expect((await resetInUi(page, own, saga, 0)).join()).not.toMatch(/fault:|live:/);
    expect([(await saga.result()).outcome, await stepsOf(saga)]).toEqual([outcome, steps]);
    await expect.poll(() => page.innerText('main')).toMatch(new RegExp(`Completed[^]*"${outcome}"`));
  }
  const { executionConfig } = (await timedOut.describe()).raw;
  expect(Number(executionConfig.workflowExecutionTimeout?.seconds ?? 0)).toBe(0);
  expect(said().match(/starts from the state that its trial began with/g)).toHaveLength(5);
  expect(said()).not.toContain('the suite now makes another');
});

test("a worker's command is started anew for a second reset", async () => {
  const CERTIFICATES = JSON.stringify({ known: certificate(), own: certificate() });
  const env = { COMMAND: 'yes', NAMES: 'deleteWithBody', CERTIFICATES };
  const { cli, run } = commandIn(desk);
  const { report, folder } = await run(['run', fixture('wire/wire.suite.ts'), '--max-trials', '1'], { env });
  const { workflowId } = report.trials[0];
  const { url, client, said } = await openUi(
    (args) => cli(args, { env }),
    workflowId,
    '--run',
    folder,
    '--live',
  );
  const saga = client.workflow.getHandle(workflowId);
  const { page } = await newPage();
  await page.goto(url);
  for (const starts of [0, 1]) {
    await resetInUi(page, url, saga, 0);
    expect([(await saga.describe()).status.name, await stepsOf(saga)]).toEqual([
      'COMPLETED',
      ['deleteWithBody'],
    ]);
    expect(said().split('Starting the worker and services anew').length - 1).toBe(starts);
  }
});
