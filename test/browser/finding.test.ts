import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, expect, test } from 'vitest';
import { commandIn, readReport } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';
import { openUi } from '../support/ui.ts';
import { newPage, screenshot } from './browser.ts';

const TRIAL = 'bugs/refund-not-idempotent/success/ship:refuse.before+refund:post-refunds:reset-peer.reply';
const [ci, desk] = [scratchFolder(), scratchFolder()];
const moved = join(desk, "CI's run #1?");
const { cli } = commandIn(desk);
let workflowId;

const fingerprint = () =>
  readdirSync(moved, { recursive: true }).map((file) => {
    const path = join(moved, file);
    return [file, statSync(path).isFile() && createHash('sha256').update(readFileSync(path)).digest('hex')];
  });

beforeAll(async () => {
  await commandIn(ci).cli(['run', 'bugs/refund-not-idempotent', '--grep', TRIAL, '--output', 'run']);
  renameSync(join(ci, 'run'), moved);
  workflowId = readReport(moved).trials.find(({ id }) => id === TRIAL).workflowId;
});

test('a moved run opens in Temporal UI at the failed saga, with its faults, compensations and verdict', async () => {
  const { url, find } = await openUi(cli, '--run', moved);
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
  await page.getByRole('tab', { name: 'User Metadata' }).click();
  const texts = () => Promise.all(page.frames().map((frame) => frame.innerText('body').catch(() => '')));
  await expect.poll(async () => (await texts()).join()).toContain('reset-peer at refund > POST /refunds');

  const query =
    'ChaosSuite = "bugs/refund-not-idempotent" and ChaosFault = "reset-peer" and ChaosInvariant = "once"';
  expect(await find(`${query} and ChaosVerdict = "violated"`)).toContain(workflowId);
  expect(await find(`${query} and ChaosVerdict = "passed"`)).toEqual([]);
});

test("in live mode, the UI's Reset runs the saga again, and the saved run stays as it was", async () => {
  const before = fingerprint();
  const { url, client, stop } = await openUi(cli, TRIAL, '--run', moved, '--live');
  const { page } = await newPage();
  await page.goto(url);
  // The timeline's label is a button too, and has "reset" in its name.
  await page.getByText('fault: reset-peer').first().waitFor();
  await page.getByRole('button', { name: 'Reset', exact: true }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByRole('button').nth(1).click();
  await dialog.getByRole('option').first().click();
  await dialog.getByRole('button', { name: 'Confirm' }).click();

  const saga = client.workflow.getHandle(workflowId);
  await expect.poll(async () => url.includes((await saga.describe()).runId)).toBe(false);
  await page.goto(url.replace(/[^/]+(?=\/timeline)/, (await saga.describe()).runId));
  await expect.poll(() => page.innerText('main')).toMatch(/Completed[^]*"outcome": "completed"/);
  expect([(await stop()).exitCode, fingerprint()]).toEqual([0, before]);
});

test("the report shows the finding's ledger and timeline, and commands for where the run now is", async () => {
  const { page, requests } = await newPage();
  const url = pathToFileURL(resolve(moved, 'report.html')).href;
  await page.goto(url);
  const cells = (name, selector) => page.getByRole('region', { name }).locator(selector).allInnerTexts();
  expect(await cells('Ledger', 'tr:has(.failure)')).toEqual([
    expect.stringMatching(/^pay.*undone.*undone.*differs/s),
  ]);
  expect(await cells('Timeline', 'thead th')).toEqual(
    'ms reserve pay ship inventory payment carrier ledger'.split(' '),
  );
  expect(await cells('Timeline', '.compensation')).toEqual(
    ['cancel-label, attempt 1', 'refund, attempt 1', 'refund, attempt 2', 'release, attempt 1'].map(
      (text) => `◀ undo: ${text}`,
    ),
  );
  expect(await page.locator('code').last().innerText()).toBe(
    `saga-chaos ui --run '${moved.replace("'", "'\\''")}' ${TRIAL}`,
  );
  expect(requests).toEqual([url]);

  // With the commands as they were printed, and no path of this machine.
  await page.goto('about:blank');
  await page.setContent(readFileSync(join(moved, 'report.html'), 'utf8'));
  await screenshot(page, 'report', { fullPage: true, clip: { x: 0, y: 0, width: 1360, height: 1600 } });
});
