import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { commandIn, fixture } from './cli.ts';
import { at } from './journals.ts';
import { suiteFile } from './suite-files.ts';

export const API = 'api.payments.test';

/** Writes a form of the order saga on a hosted API. `given` are the arguments of `orderSuite`. */
export const hostedOrder = (folder, name, ...given) =>
  suiteFile(
    folder,
    name,
    { '{ orderSuite }': fixture('hosted/order.ts') },
    `orderSuite(...${JSON.stringify(given)})`,
  );

export const on = (source) => ({ standIns: { [API]: source } });

/**
 * Searches the lost replies of the order that each language's fixture has, against a stand-in.
 * It expects the charge, which has no key, to be found twice, and the shipment, which has one, to pass.
 */
export async function expectDoubleCharge(folder, command) {
  const settings = {
    workerCommand: { command, taskQueue: 'orders', processes: 1, timeout: 300_000 },
    workflow: 'Order',
    steps: { Charge: null, Ship: null },
    ...on({ replies: { 'POST /v1/*': {} } }),
  };
  const suite = suiteFile(
    folder,
    'hosted',
    {},
    `{ ...${JSON.stringify(settings)}, input: (trial) => [trial] }`,
  );
  const pinned = Object.entries({ Charge: 'charges', Ship: 'shipments' }).map(([activity, path]) => {
    const fault = {
      kind: 'reset-peer',
      at: at(activity, 1, { call: `POST /v1/${path}`, nth: 1 }),
      side: 'reply',
    };
    return { suite: 'hosted', plan: { input: 'default', faults: [fault] } };
  });
  writeFileSync(join(folder, 'saga-chaos.known.json'), JSON.stringify({ formatVersion: 1, pinned }));
  const { report, stderr } = await commandIn(folder).run(['run', suite, '--pinned', '--repeat', '1']);

  expect(Object.fromEntries(report.trials.map(({ id, verdict }) => [id, verdict])), stderr).toEqual({
    'hosted/default/clean': 'passed',
    'hosted/default/Charge:post-v1-charges:reset-peer.reply': 'violated',
    'hosted/default/Ship:post-v1-shipments:reset-peer.reply': 'passed',
  });
  expect(report.findings).toMatchObject([{ observed: 'the stand-in applied POST /v1/charges 2 times' }]);
  expect(report.suites[0].notes.join()).toContain(`POST /v1/sessions at ${API}`);
}
