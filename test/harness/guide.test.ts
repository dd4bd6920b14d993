// docs/fraud-check.md, applied to a copy of the order saga.
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { project } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();
const read = (file) => readFileSync(file, 'utf8');
const guide = read('docs/fraud-check.md');

function followGuide(change = (step) => step) {
  const files = Object.fromEntries(
    readdirSync('suites/order/workflows').map((file) => [
      file,
      read(`suites/order/workflows/${file}`).replaceAll('../../../workflows/index.js', 'saga-chaos/workflow'),
    ]),
  );
  const [imported, before, step] = /```diff\n(.*?)```/s
    .exec(guide)[1]
    .split('\n')
    .map((line) => line.slice(1));
  const folder = project(parent, {
    ...files,
    'fraud.ts': /```ts\n(\/\/ fraud\.ts.*?)```/s.exec(guide)[1],
    'order-saga.ts': `${imported}\n${files['order-saga.ts'].replace(before, `${before}\n${change(step)}`)}`,
    'order.suite.mjs': `import order from ${JSON.stringify(resolve('dist/suites/order.js'))};
      export default { ...order, workflowsPath: 'order-saga.ts', inputs: { success: order.inputs.success } };`,
  });
  symlinkSync(resolve('node_modules/zod'), join(folder, 'node_modules/zod'));
  return { folder, ...commandIn(folder) };
}

/** Orders from before the check: ended, and open after each of their workflow tasks. */
function olderHistories(folder) {
  return readdirSync('test/histories').flatMap((name) => {
    const { events } = JSON.parse(read(`test/histories/${name}`));
    const ends = events.flatMap(({ eventType }, index) =>
      eventType.endsWith('ACTIVITY_TASK_SCHEDULED') ? index + 1 : [],
    );
    return [...ends, events.length].map((end) => {
      writeFileSync(join(folder, `${end}-${name}`), JSON.stringify({ events: events.slice(0, end) }));
      return `${end}-${name}`;
    });
  });
}

test('the search covers the new agent with no change to the suite, and its no releases the stock', async () => {
  const { exitCode, report } = await followGuide().run([
    'run',
    '--grep',
    'fraud.model:post-v1-chat-completions:e',
  ]);
  expect(exitCode).toBe(0);
  expect(report.trials).toMatchObject([
    { outcome: 'completed' },
    { faults: [{ kind: 'endless-rejection' }], outcome: 'compensated', compensations: ['reserve.undo'] },
  ]);
});

test('older histories, open and ended, replay on the new code', async () => {
  const { folder, cli } = followGuide();
  const files = olderHistories(folder);
  const { exitCode, stdout } = await cli(['replay', ...files, '--workflows', 'order-saga.ts']);
  expect([exitCode, stdout.match(/^ok /gm).length]).toEqual([0, files.length]);
  expect(files.length).toBeGreaterThan(20);
});

test('without `patch` they do not, and the first event that differs is named', async () => {
  const { cli } = followGuide((step) => step.replace(", patch: 'fraud-check'", ''));
  const file = resolve('test/histories/order-success.json');
  const paying = JSON.parse(read(file)).events.find(
    (event) => event.activityTaskScheduledEventAttributes?.activityType.name === 'pay.model',
  );
  const { exitCode, stdout } = await cli(['replay', file]);
  expect([exitCode, stdout]).toEqual([
    1,
    expect.stringContaining(`event ${paying.eventId} (ActivityTaskScheduled pay.model) differs`),
  ]);
});
