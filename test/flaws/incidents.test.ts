// From a history to a plan. The booking histories were exported by the Temporal CLI, from a worker with no harness.
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { compareTrial } from '../../dist/chaos/run/incident/compare-trial.js';
import { incidentPlans } from '../../dist/chaos/run/incident/incident-plans.js';
import { readJournal } from '../../dist/chaos/store/run-folder.js';
import { commandIn, fixture } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const cwd = scratchFolder();
const { cli, run } = commandIn(cwd);
const suite = fixture('booking/booking.suite.ts');
const booking = (name) => fixture(`booking/${name}.json`);
const pasted = (text, name) => new RegExp(`npx saga-chaos (${name} .*)`).exec(text)[1].split(' ');

test("a failed order's history gives a plan that fails the same way, and can be pinned", async () => {
  // As production would have it: other ids, and a failure that the input alone does not bring about.
  const text = readFileSync(resolve('test/histories/order-undeliverable.json'), 'utf8');
  const history = JSON.parse(text);
  const started = history.events[0].workflowExecutionStartedEventAttributes;
  const order = {
    orderId: 'ORD-20417',
    sku: 'teapot',
    quantity: 3,
    card: 'card-good',
    address: '9 Mill Lane',
  };
  started.input.payloads[0].data = btoa(JSON.stringify(order));
  writeFileSync(join(cwd, 'order.json'), JSON.stringify(history));

  const { exitCode, stderr, report, folder } = await run([
    'replay',
    'order.json',
    '--suite',
    'order',
    '--reproduce',
  ]);
  expect([exitCode, stderr]).toEqual([0, expect.stringContaining('The trial went as the history did')]);
  expect(report.trials.map(({ outcome }) => outcome)).toEqual(['completed', 'completed', 'compensated']);
  const trial = report.trials.at(-1);
  expect(trial.compensations).toEqual(['ship.undo', 'pay.undo', 'reserve.undo']);
  const { effects, entries } = readJournal(folder, trial);
  expect(effects).toContainEqual({ step: 'pay.charge', type: 'undone', detail: '5,997' });
  expect(entries).toContainEqual(
    expect.objectContaining({ result: 'refused', error: 'refused: undeliverable' }),
  );

  await cli(pasted(stderr, 'pin'));
  const { pinned } = JSON.parse(readFileSync(join(cwd, 'saga-chaos.known.json'), 'utf8'));
  expect(pinned).toEqual([{ suite: 'order', plan: trial.plan }]);
});

test('pinned plans go as their histories did: retries, time-outs, children, cancellation and termination', async () => {
  const verdicts = {
    'timed-out': ['passed', 'violated'],
    'child-declined': ['passed', 'passed'],
    'local-timed-out': ['passed', 'passed'],
    'no-stock': ['passed'],
    'cancelled-waiting': ['passed'],
    cancelled: ['violated', 'violated'],
    terminated: ['passed', 'passed'],
  };
  const made = [];
  for (const name of Object.keys(verdicts)) made.push(await incidentPlans([booking(name)], { suite }));
  const pinned = made.flatMap(({ plans }) => plans.map((plan) => ({ suite: 'booking', plan })));
  writeFileSync(join(cwd, 'bookings.json'), JSON.stringify({ formatVersion: 1, pinned }));

  const { exitCode, report, folder } = await run([
    'run',
    suite,
    '--pinned',
    '--known',
    'bookings.json',
    '--repeat',
    '1',
  ]);
  const seen = made.map((incident) =>
    incident.plans.map((plan) => {
      const trial = report.trials.find((each) => JSON.stringify(each.plan) === JSON.stringify(plan));
      return [
        trial.reason ?? trial.verdict,
        ...compareTrial(incident, readJournal(folder, trial)).differences,
      ].join(' ');
    }),
  );
  expect(Object.fromEntries(Object.keys(verdicts).map((name, index) => [name, seen[index]]))).toEqual(
    verdicts,
  );
  expect([exitCode, report.error]).toEqual([1, undefined]);
});

test('a trial whose effects the suite cannot find is no pass', async () => {
  // The suite's input has its id in another field than the history's has.
  writeFileSync(
    join(cwd, 'blind.suite.mts'),
    `import suite from ${JSON.stringify(suite)};
     const input = (trial) => [Object.create({}, { toJSON: { value: () => ({ reference: trial }) } })];
     export default { ...suite, input, workflowsPath: ${JSON.stringify(fixture('booking/workflows.ts'))} };`,
  );
  const { exitCode, report } = await run(['replay', booking('local-refused'), '--reproduce']);
  expect([exitCode, report.trials.at(-1).reason]).toEqual([
    3,
    expect.stringContaining("hold succeeded, but the suite's effects have no row for it"),
  ]);
});
