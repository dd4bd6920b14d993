import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describePlan } from '../../dist/chaos/core/plan.js';
import { compareTrial, showsSomething } from '../../dist/chaos/run/incident/compare-trial.js';
import { incidentPlans } from '../../dist/chaos/run/incident/incident-plans.js';
import { wentWrong } from '../../dist/chaos/run/incident/read-incident.js';
import { readHistory } from '../../dist/chaos/store/read-history.js';
import { fitArgs } from '../../dist/chaos/trial/recorded-input.js';
import { fixture } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const suite = fixture('booking/booking.suite.ts');
const booking = (name) => fixture(`booking/${name}.json`);
const made = (names, options) => incidentPlans(names.split(' ').map(booking), { suite, ...options });
const DOWN = 'with Unavailable "the service answered 503"';

test.each([
  [
    'timed-out',
    [
      `fail after hold (attempts 1 to 2), ${DOWN}`,
      'fail after check (attempt 1)',
      'fail after ship (from attempt 1 on), as a time-out',
    ],
  ],
  [
    'child-declined',
    [
      'refuse before charge (attempt 1), with Declined "card declined"',
      `fail after release (attempt 1), ${DOWN}`,
    ],
  ],
  [
    'child-declined.payment child-declined',
    [
      `fail after charge (attempt 1), ${DOWN}`,
      'refuse before charge (attempt 2), with Declined "card declined"',
      `fail after release (attempt 1), ${DOWN}`,
    ],
  ],
  ['local-refused', ['refuse before check (attempt 1), with Fraud "blocked"']],
  ['no-stock', ['refuse before hold (from attempt 1 on), with NoStock "none left"']],
  ['cancelled', ['cancel after ship (attempt 1)']],
  ['cancelled-waiting', ['cancel after check (attempt 1), once the workflow waits']],
  ['terminated', ['terminate after ship (attempt 1)']],
])('the history %s gives its faults', async (names, faults) => {
  expect(describePlan((await made(names)).plans.at(-1))).toEqual(faults);
});

test("a plan has the decoded input with its secret masked, a failure's details, and what it lacks", async () => {
  const { plans, incident, outcome } = await made('child-declined');
  expect(JSON.parse(plans[0].recorded.args[0].text)).toEqual({
    reference: 'B-20411',
    apiKey: '*************',
  });
  expect(plans[0].faults[0].failure).toMatchObject({ nonRetryable: true, details: [{ code: 51 }] });
  expect([outcome, incident.gaps]).toEqual([
    'compensated',
    [expect.stringContaining('child workflow payment')],
  ]);
});

test("an input that the suite cannot decode is refused, and the suite's own can stand in", async () => {
  const plain = join(folder, 'plain.suite.mts');
  writeFileSync(
    plain,
    `import suite from ${JSON.stringify(suite)};
     export default { ...suite, worker: {}, workflowsPath: ${JSON.stringify(fixture('booking/workflows.ts'))} };`,
  );
  await expect(made('no-stock', { suite: plain })).rejects.toThrow(/cannot decode.*--input default/);
  const { plans, notes } = await made('no-stock', { suite: plain, input: 'default' });
  expect(plans).toMatchObject([
    { recorded: { like: 'default' }, faults: [{ failure: { type: 'NoStock' } }] },
  ]);
  expect(notes).toContainEqual(expect.stringContaining("could not read all of a failure's message"));
});

test.each([
  ['no-stock', { suite: 'order' }, 'is a history of the workflow "booking", but order runs "order"'],
  ['child-declined.payment', {}, 'It is a child of booking-child-declined'],
  ['no-stock cancelled', {}, 'Reproduce one workflow at a time'],
  ['no-stock', { input: 'defualt' }, 'Did you mean "default"?'],
])('%s with %o is refused', (names, options, message) =>
  expect(made(names, options)).rejects.toThrow(message),
);

test('only a history in which something failed is offered as a plan', () => {
  const files = [
    'test/histories/order-success.json',
    'test/histories/order-undeliverable.json',
    booking('terminated'),
  ];
  expect(files.map((file) => wentWrong(readHistory(file)))).toEqual([false, true, true]);
});

test("Temporal UI's readable export, and one saved as UTF-16, read as the plain one does", () => {
  const file = 'test/histories/order-undeliverable.json';
  const text = readFileSync(file, 'utf8');
  const readable = JSON.stringify(JSON.parse(text), (_, value) =>
    value?.metadata?.encoding === btoa('json/plain')
      ? { metadata: { encoding: 'json/plain' }, data: JSON.parse(Buffer.from(value.data, 'base64')) }
      : value,
  );
  expect(readable).toContain('"address":"Atlantis"');
  for (const content of [readable, Buffer.from(`\uFEFF${text}`, 'utf16le')]) {
    writeFileSync(join(folder, 'history.json'), content);
    expect(JSON.stringify(readHistory(join(folder, 'history.json')))).toBe(JSON.stringify(readHistory(file)));
  }
});

test('a readable export has no data for a result of nothing', () => {
  const history = JSON.parse(readFileSync('test/histories/order-undeliverable.json', 'utf8'));
  const completed = history.events.find((event) => event.activityTaskCompletedEventAttributes);
  const [encoded, readable] = [
    { metadata: { encoding: btoa('binary/null') } },
    { metadata: { encoding: 'binary/null' }, data: null },
  ].map((payload) => {
    completed.activityTaskCompletedEventAttributes.result = { payloads: [payload] };
    writeFileSync(join(folder, 'history.json'), JSON.stringify(history));
    return JSON.stringify(readHistory(join(folder, 'history.json')));
  });
  expect(readable).toBe(encoded);
});

test.each([
  ['passed', false, true],
  ['passed', true, false],
  ['unproven', true, false],
  ['violated', true, true],
  ['inconclusive', false, false],
])('a trial that is %s, and missed its history: %s, is worth pinning: %s', (verdict, missed, worth) => {
  expect(showsSomething({ trial: { verdict }, missed })).toBe(worth);
});

test("a recorded input gets the trial's ids, the suite's stand-ins and its secrets, and keeps the rest", () => {
  const input = (trial, row) => [
    { id: `o-${trial}`, customer: row, hook: 'http://127.0.0.1:81', key: 'test', n: 1 },
  ];
  const day = new Date(0);
  const recorded = { id: 'A-17', customer: 99, hook: 'https://shop.example', key: '******', n: 5, day };
  const notes = ['pay/A-17', 'A-170', 'see wf-1'];
  expect(
    fitArgs([{ ...recorded, notes }], { own: input('t1', 1), other: input('t2', 2) }, 't1', 'wf-1'),
  ).toEqual([{ ...input('t1', 1)[0], n: 5, day, notes: ['pay/o-t1', 'A-170', 'see t1'] }]);
});

test('a trial that completes where the history failed cannot stand for it', async () => {
  const incident = await made('no-stock');
  const journal = (outcome, ...activities) => ({
    plan: incident.plans[0],
    steps: {},
    outcome,
    entries: activities.map((activity) => ({ type: 'attempt-started', at: at(activity) })),
  });
  expect(compareTrial(incident, journal('compensated', 'hold', 'release'))).toEqual({
    differences: [],
    missed: false,
  });
  expect(compareTrial(incident, journal('completed', 'hold', 'ship'))).toEqual({
    differences: [
      'It ended as "completed", and the history as "compensated".',
      'It never ran release.',
      'It also ran ship.',
    ],
    missed: true,
  });
});
