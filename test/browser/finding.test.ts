import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { findSaga } from '../../dist/chaos/run/find-saga.js';
import { commandIn, readReport } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { scratchFolder } from '../support/servers.ts';
import { openUi } from '../support/ui.ts';
import { newPage, screenshot } from './browser.ts';
import { plainBooking, planRunner, resetInUi } from './temporal-ui.ts';

const TRIAL = 'bugs/refund-not-idempotent/success/ship:refuse.before+refund:post-refunds:reset-peer.reply';
const LACKING = 'live: services lack the earlier steps';
const [ci, desk] = [scratchFolder(), scratchFolder()];
const moved = join(desk, "CI's run #1?");
const { cli } = commandIn(desk);
const runPlans = planRunner(desk);
let workflowId;

const fingerprint = (folder) =>
  readdirSync(folder, { recursive: true }).map((file) => {
    const path = join(folder, file);
    return [file, statSync(path).isFile() && createHash('sha256').update(readFileSync(path)).digest('hex')];
  });

/** Temporal UI shows a workflow's summary and details in frames. */
async function expectInDetails(page, text) {
  await page.getByRole('tab', { name: 'User Metadata' }).click();
  const texts = () => Promise.all(page.frames().map((frame) => frame.innerText('body').catch(() => '')));
  await expect.poll(async () => (await texts()).join()).toContain(text);
}

beforeAll(async () => {
  await commandIn(ci).cli(['run', 'bugs/refund-not-idempotent', '--grep', TRIAL, '--output', 'run']);
  renameSync(join(ci, 'run'), moved);
  workflowId = readReport(moved).trials.find(({ id }) => id === TRIAL).workflowId;
});

test('a moved run opens in Temporal UI at the failed saga, with its faults, compensations and verdict', async () => {
  const { url, find } = await openUi(cli, readReport(moved).findings[0].id, '--run', moved);
  const { page } = await newPage();
  await page.goto(url);
  expect(url).toContain(workflowId);
  for (const label of ['fault: refuse', 'undo ship', 'fault: reset-peer; undo pay', 'undo reserve'])
    await page.getByText(label).first().waitFor();
  await screenshot(page, 'temporal-ui');

  await page.getByRole('tab', { name: 'Search Attributes' }).click();
  await expect
    .poll(() => page.innerText('main'))
    .toMatch(/ChaosInvariant[^\]]*"once"[^]*"ChaosVerdict": "violated"/);
  await expectInDetails(page, 'reset-peer at refund > POST /refunds');

  const query =
    'ChaosSuite = "bugs/refund-not-idempotent" and ChaosFault = "reset-peer" and ChaosInvariant = "once"';
  expect(await find(`${query} and ChaosVerdict = "violated"`)).toContain(workflowId);
  expect(await find(`${query} and ChaosVerdict = "passed"`)).toEqual([]);

  // Temporal UI also lists the finding's repeats, which are not in the report.
  const repeats = await find(`ChaosTrial = "${TRIAL}" and ChaosVerdict = "unrecorded"`);
  expect(findSaga(repeats[0], moved)).toMatchObject({ found: { id: TRIAL }, relative: repeats[0] });
});

test('in live mode, a failed workflow can be reset. The new run has no fault label, and says what it lacks', async () => {
  const refusal = { kind: 'refuse', at: at('ship'), side: 'before' };
  const { report, folder } = await runPlans(plainBooking(desk), ['default', refusal]);
  const { workflowId } = report.trials.at(-1);
  const before = fingerprint(folder);
  const { url, client, find, stop, said } = await openUi(cli, workflowId, '--run', folder, '--live');
  const [child] = await find(`ParentWorkflowId = "${workflowId}"`);
  expect(findSaga(child, folder)).toMatchObject({ found: { workflowId }, relative: child });

  const saga = client.workflow.getHandle(workflowId);
  expect((await saga.describe()).status.name).toBe('FAILED');
  const { page } = await newPage();
  await page.goto(url);
  await page.getByText('fault: refuse').first().waitFor();

  expect((await resetInUi(page, url, saga, 0)).join()).not.toMatch(/fault:|live:/);
  await expect.poll(() => page.innerText('main')).toMatch(/Completed[^]*\bship\b/);
  await expect.poll(said).toContain(`${workflowId} was reset`);
  expect(said()).not.toContain('kept earlier steps');

  expect(await resetInUi(page, url, saga, 1)).toContain(LACKING);
  await page.getByText(LACKING).first().waitFor();
  await expect.poll(said).toContain('The reset kept earlier steps (hold), but the services have none');
  await expectInDetails(page, 'the new run meets no faults');
  expect([(await stop()).exitCode, fingerprint(folder)]).toEqual([0, before]);
});

test('a trial with an event fault has it on its timeline, and the order saga says what it lacks after a reset in mid-saga', async () => {
  const fault = {
    kind: 'event-duplicate',
    at: at('reserve.done', 1, { event: 'deliver' }),
    mode: 'together',
  };
  const { report, folder } = await runPlans('order', ['success', fault]);
  const { id, workflowId } = report.trials.at(-1);
  const { url, client, said } = await openUi(cli, id, '--run', folder, '--live');
  const { page } = await newPage();
  await page.goto(url);
  await page.getByText('event fault: event-duplicate on reserve.done').first().waitFor();

  const labels = await resetInUi(page, url, client.workflow.getHandle(workflowId), 2);
  expect(labels.join()).toContain(LACKING);
  await page.getByText(LACKING).first().waitFor();
  await expect.poll(said).toContain('the services have none of their effects');
});
