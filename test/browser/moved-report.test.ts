// The report of a real run, whose folder has moved from CI to a developer's machine.
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { command } from '../../dist/chaos/core/commands.js';
import { commandIn, fixture, readReport } from '../support/cli.ts';
import { project } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';
import { openUi } from '../support/ui.ts';
import { cutOff, newPage, screenshot } from './browser.ts';

const TRIAL = 'bugs/refund-not-idempotent/success/ship:refuse.before+refund:post-refunds:reset-peer.reply';
const OUTPUT = '.saga-chaos/ci';
const [ci, downloads] = [scratchFolder(), scratchFolder()];
const moved = join(downloads, "CI's run #1? 100% $HOME");
let desk;

beforeAll(async () => {
  // In the checkout, so that the README's picture has no path of this machine.
  await commandIn('.').cli(['run', 'bugs/refund-not-idempotent', '--grep', TRIAL, '--output', OUTPUT]);
  cpSync(OUTPUT, moved, { recursive: true });
  rmSync(OUTPUT, { recursive: true });
  desk = project(downloads);
  mkdirSync(join(desk, 'node_modules/.bin'));
  symlinkSync('../saga-chaos/dist/chaos/cli/main.js', join(desk, 'node_modules/.bin/saga-chaos'));
});

/** As in a terminal, Ctrl-C goes to the shell and to all that it started. */
function paste(line) {
  const env = { npm_config_offline: 'true', npm_config_yes: 'false' };
  const shell = execa('sh', ['-c', line], { cwd: desk, env, reject: false, detached: true });
  shell.kill = (signal) => process.kill(-shell.pid, signal);
  return shell;
}

async function open(url) {
  const { page, requests } = await newPage();
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.goto(url);
  async function copy(label) {
    const button = page.getByRole('button', { name: `Copy the command: ${label}` });
    await button.click();
    await button.getByText('Copied').waitFor();
    return page.evaluate(() => navigator.clipboard.readText());
  }
  return { page, requests, copy };
}

const pageOf = (folder) => pathToFileURL(join(folder, 'report.html')).href;

test("the page shows the finding's evidence, and its commands, which are the terminal's too, work in a shell", async () => {
  const { page, requests, copy } = await open(pageOf(moved));
  expect(await page.locator('.lane.broke').innerText()).toMatch(/^refund\s+undoes pay\s+✗ breaks “once”/);
  expect(await page.getByRole('region', { name: 'Ledger' }).locator('tr:has(.violated)').innerText()).toMatch(
    /^pay.*undone.*undone.*differs/s,
  );

  const [replay, inspect] = [await copy('Run it again'), await copy('Temporal UI')];
  const printed = await paste(command('report', moved));
  expect(printed.stdout.match(/npx saga-chaos .*/g)).toEqual([replay, inspect, replay]);
  const { exitCode, stdout } = await paste(replay);
  expect([exitCode, stdout]).toEqual([1, expect.stringMatching(/still there/i)]);
  const { url } = await openUi(() => paste(inspect));
  expect(url).toContain(readReport(moved).trials.find(({ id }) => id === TRIAL).workflowId);

  expect(requests).toEqual([pageOf(moved)]);
  await page.setViewportSize({ width: 340, height: 700 });
  expect(await cutOff(page)).toEqual([]);
});

test('over HTTP the page asks where the folder is, and its commands follow the answer', async () => {
  const server = createServer((_, reply) =>
    reply.setHeader('content-type', 'text/html').end(readFileSync(join(moved, 'report.html'))),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const { page, copy } = await open(`http://127.0.0.1:${server.address().port}/report.html`);
  // Here the commands have no path of this machine.
  const { y, height } = await page.locator('#finding-1').boundingBox();
  await screenshot(page, 'report', {
    fullPage: true,
    clip: { x: 0, y: 0, width: 1360, height: y + height + 16 },
  });
  expect(await copy('Run it again')).toBe(`npx saga-chaos replay ${TRIAL} --run ${OUTPUT}`);

  await page.getByLabel('Run folder').fill('../my run');
  await page.getByRole('link', { name: 'bugs/refund-not-idempotent/success/clean' }).click();
  await page.locator('#opened .lanes').waitFor();
  expect(await copy('Temporal UI')).toBe(
    "npx saga-chaos ui bugs/refund-not-idempotent/success/clean --run '../my run'",
  );
});

test("an experiment's failed saga opens in the page, and has its verdict in Temporal UI", async () => {
  const { folder } = await commandIn(ci).run(['experiment', fixture('experiments.ts'), 'down']);
  const { page, copy } = await open(pageOf(folder));
  await page.locator('#experiments').getByRole('link', { name: 'saga-2' }).click();
  expect(await page.locator('#opened .lane.compensation .bar').first().textContent()).toContain('undone');
  expect(await page.locator('#opened').innerText()).toContain("The saga's outcome was compensated");

  const inspect = await copy('Temporal UI');
  const { url, find } = await openUi(() => paste(inspect));
  const { trials } = readReport(folder);
  expect(url).toContain(trials.find(({ id }) => id.endsWith('/saga-2')).workflowId);
  expect((await find('ChaosVerdict = "passed"')).sort()).toEqual(
    trials.map(({ workflowId }) => workflowId).sort(),
  );
  expect([trials.length, await find('ChaosVerdict = "unrecorded"')]).toEqual([7, []]);
});
