import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readHistory } from '../../dist/chaos/store/read-history.js';
import { commandIn, fixture } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { scratchFolder } from '../support/servers.ts';
import { openUi } from '../support/ui.ts';
import { newPage } from './browser.ts';
import { plainBooking, planRunner } from './temporal-ui.ts';

const desk = scratchFolder();

async function openTrial(source, input, fault) {
  const { report, folder } = await planRunner(desk)(source, [input, fault]);
  const { url } = await openUi(commandIn(desk).cli, report.trials.at(-1).id, '--run', folder);
  const { page } = await newPage();
  await page.goto(url);
  return page;
}

async function download(page, format) {
  await page.getByRole('button', { name: 'Download' }).first().click();
  const dialog = page.getByRole('dialog');
  await dialog.getByText(format, { exact: true }).click();
  const downloading = page.waitForEvent('download');
  await dialog.getByRole('button', { name: 'Download' }).click();
  await (await downloading).saveAs(join(desk, `${format}.json`));
  return JSON.stringify(readHistory(join(desk, `${format}.json`)));
}

test("a fault in a child is on the parent's row, and a readable export of results of nothing opens", async () => {
  const page = await openTrial(plainBooking(desk), 'default', {
    kind: 'fail',
    at: at('charge'),
    side: 'after',
  });
  await page.getByText('fault in payment: fail on charge').first().waitFor();

  const encoded = await download(page, 'Encoded');
  expect(encoded).toContain(btoa('binary/null'));
  expect(await download(page, 'Human Readable')).toBe(encoded);
});

test('a delayed message is named on the timeline', async () => {
  writeFileSync(
    join(desk, 'extra.suite.mts'),
    `import { timingSuite } from ${JSON.stringify(fixture('timing.ts'))};
     export default timingSuite('extra', true);`,
  );
  const fault = { kind: 'message-delay', at: at('extra', 1, { event: 'signal' }), mode: 'last' };
  const page = await openTrial('extra.suite.mts', 'success', fault);
  await expect.poll(() => page.innerText('main')).toContain('fault: message-delay on signal extra');
});

test('the list of violated trials has as many as ui says, and the rest were simulated', async () => {
  const { cli, run } = commandIn(desk);
  const flags = ['--grep', 'pay:', '--depth', '1', '--engine', 'simulated', '--repeat', '1'];
  const { report, folder } = await run(['run', 'bugs/no-idempotency-key', ...flags]);
  const violated = report.trials.filter(({ verdict }) => verdict === 'violated');
  const real = violated.filter(({ engine }) => engine === 'temporal').map(({ workflowId }) => workflowId);
  const { printed } = await openUi(cli, '--run', folder);
  expect(printed).toContain(
    `has ${real.length} of the run's ${violated.length} violated trials, as ${violated.length - real.length} ran in the simulator.`,
  );
  const { page } = await newPage();
  await page.goto(/^violated +(\S+)/m.exec(printed)[1]);
  const listed = async () => [...new Set((await page.innerText('main')).match(/\bt[\da-f]{12}\b/g))].sort();
  await expect.poll(listed).toEqual(real.sort());
});
