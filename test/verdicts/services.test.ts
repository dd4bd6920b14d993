import { test } from 'vitest';
import { scratchFolder } from '../support/servers.ts';
import { adviceIn, firedKinds, SALE_ADVICE, serviceSearch } from '../support/service-faults.ts';

const search = serviceSearch(scratchFolder());
const SIMULATED = ['--engine', 'simulated'];

test.concurrent(
  'with no ledger, each reply that a saga believes too readily is a finding with its own advice',
  async ({ expect }) => {
    const { exitCode, report } = await search('flawed', { workflow: 'sale', flawed: true }, ...SIMULATED);
    expect([exitCode, adviceIn(report)]).toEqual([1, SALE_ADVICE]);
  },
);

test.concurrent('the corrected saga meets the same faults, and passes', async ({ expect }) => {
  const { exitCode, report, stdout } = await search(
    'sound',
    { workflow: 'sale', flawed: false },
    ...SIMULATED,
  );
  expect([exitCode, firedKinds(report)], stdout).toEqual([
    0,
    ['added-field', 'fail', 'partial-batch', 'pending-reply', 'refuse', 'stale-read'],
  ]);
});

test.concurrent("a web server's webhooks reach a simulated workflow, late or swapped", async ({ expect }) => {
  const { report, stdout } = await search(
    'hooks',
    { workflow: 'billing', flawed: true },
    ...SIMULATED,
    '--grep',
    'signal:',
  );
  expect(adviceIn(report), stdout).toEqual({
    'recovers/payment': expect.stringContaining('took the last to arrive for the newest'),
  });
  expect(report.suites[0].notes.join()).toContain('Both engines ran');
  expect(firedKinds(report)).toEqual(expect.arrayContaining(['message-delay', 'message-swap']));
});
