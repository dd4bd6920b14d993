import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const CALLS = {
  lockCart: 'set cart',
  charge: 'POST /v1/payment_intents',
  record: 'commit',
  reserve: 'shop.Stock/Reserve',
};

const faults = [
  ...Object.entries(CALLS).flatMap(([activity, call]) =>
    ['reset-peer', 'timeout'].map((kind) => ({ kind, at: at(activity, 1, { call, nth: 1 }), side: 'reply' })),
  ),
  ...['charge', 'spend'].map((activity) => ({ kind: 'fail', at: at(activity), side: 'after' })),
];

function runCheckout(FLAWED) {
  const pinned = faults.map((fault) => ({ suite: 'checkout', plan: { input: 'default', faults: [fault] } }));
  writeFileSync(join(folder, 'saga-chaos.known.json'), JSON.stringify({ formatVersion: 1, pinned }));
  const suite = resolve('test/sagas/checkout/checkout.suite.ts');
  return commandIn(folder).run(['run', suite, '--pinned', '--repeat', '1', '--concurrency', '4'], {
    env: { FLAWED },
  });
}

test('with no effects to read, a charge, a row and an increment with no key are found on the wire', async () => {
  const { exitCode, report } = await runCheckout('1');
  expect(report.findings.toSorted((a, b) => a.id.localeCompare(b.id))).toMatchObject([
    {
      id: 'checkout/once/charge',
      observed: 'the service accepted POST /v1/payment_intents 2 times',
      why: expect.stringContaining('was different each time'),
    },
    {
      id: 'checkout/once/record',
      observed: '2 rows were inserted into orders',
    },
    { id: 'checkout/once/spend', observed: 'points.spent was changed 2 times, by 5 each time' },
  ]);
  expect(exitCode).toBe(1);
});

test('corrected, it survives faults on every client, and the summary names what was out of reach', async () => {
  const { exitCode, report } = await runCheckout('');
  expect(report.trials.filter(({ verdict }) => verdict !== 'passed')).toEqual([]);
  expect([exitCode, report.trials.length]).toEqual([0, 1 + faults.length]);
  const [{ notes, invariants }] = report.suites;
  expect(notes).toContainEqual(expect.stringMatching(/^Connections to 127.0.0.1:\d+ got no network fault/));
  expect(invariants.notChecked.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['no-leak.postgres', 'no-leak.redis']),
  );
});
