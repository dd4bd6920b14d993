import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defaultPayloadConverter } from '@temporalio/common';
import { expect } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';

/** Gives the function that runs a suite's plans from that folder, each an input and its faults. */
export function planRunner(cwd) {
  const { run } = commandIn(cwd);
  return (source, ...plans) => {
    const pinned = plans.map(([input, ...faults]) => ({
      suite: source.split('.')[0],
      plan: { input, faults },
    }));
    writeFileSync(join(cwd, 'known.json'), JSON.stringify({ formatVersion: 1, pinned }));
    return run(['run', source, '--pinned', '--known', 'known.json', '--repeat', '1', '--engine', 'temporal']);
  };
}

/** Temporal UI cannot read labels that have been through the fixture's codec. Returns the suite's file. */
export function plainBooking(cwd) {
  writeFileSync(
    join(cwd, 'booking.suite.mts'),
    `import suite from ${JSON.stringify(fixture('booking/booking.suite.ts'))};
     export default { ...suite, worker: {}, workflowsPath: ${JSON.stringify(fixture('booking/workflows.ts'))} };`,
  );
  return 'booking.suite.mts';
}

/**
 * Resets the workflow on the page to the first task after `kept` of its activities, and opens the new run once that
 * has ended. Returns that run's labels.
 */
export async function resetInUi(page, url, saga, kept) {
  const earlier = (await saga.describe()).runId;
  const { events } = await saga.fetchHistory();
  const last = events.filter((event) => event.activityTaskCompletedEventAttributes)[kept - 1];
  // The dialog also offers tasks that failed or timed out, so a task's place in it varies.
  const task = events
    .slice(events.indexOf(last) + 1)
    .find((event) => event.workflowTaskCompletedEventAttributes);
  await page.getByRole('button', { name: 'Reset', exact: true }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByRole('button').nth(1).click();
  await dialog.getByRole('option', { name: new RegExp(`^\\s*${task.eventId}\\b`) }).click();
  await dialog.getByRole('button', { name: 'Confirm' }).click();
  await expect.poll(async () => (await saga.describe()).runId).not.toBe(earlier);
  await saga.result().catch(() => {});
  await page.goto(url.replace(/[^/]+(?=\/timeline)/, (await saga.describe()).runId));
  return (await saga.fetchHistory()).events.flatMap(({ userMetadata }) =>
    userMetadata?.summary ? defaultPayloadConverter.fromPayload(userMetadata.summary) : [],
  );
}
