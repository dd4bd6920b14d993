import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { beforeAll, describe, test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const { cli } = commandIn(folder);
const HISTORY = resolve('test/histories/order-success.json');
const PAY = { activity: 'pay.charge', occurrence: 1, attempt: 1 };
const SUITE = `export { default } from ${JSON.stringify(fixture('sound.ts'))};`;

beforeAll(async () => {
  const files = {
    'typo.mjs': 'export default { step: {} };',
    'unfinished.mjs': 'export default {',
    'nameless.mjs': 'export const suite = {};',
    'other/order.ts': SUITE,
    'odd.json': JSON.stringify({ formatVersion: 1, pinned: 'all' }),
    'stale.json': JSON.stringify({
      formatVersion: 1,
      pinned: [{ suite: 'order', plan: { input: 'sucess', faults: [] } }],
    }),
    'misspelt.json': JSON.stringify({
      formatVersion: 1,
      pinned: [{ suite: 'order', plan: { input: 'success', faults: [{ kind: 'refuze', at: PAY }] } }],
    }),
    'saga/workflows.ts': 'export const unrelated = 1;',
  };
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  await cli(['run', 'order', '--grep', 'success/pay.charge:fail', '--max-trials', '5', '--output', 'green']);
});

describe.concurrent('exit code 2 and the cause come of', () => {
  test.for([
    [['run', 'ordre'], 'Did you mean "order"?'],
    [['run', 'order', '--depth', 'two'], 'whole number'],
    [['run', 'order', '--shard', '3/2'], '1/4'],
    [['run', 'order', '--temporal', 'localhost'], '127.0.0.1:7233'],
    [['run', 'order', '--reporter', 'pdf'], 'json, junit, github, terminal'],
    [['run', 'order', '--known', 'missing.json'], 'Could not read missing.json'],
    [['run', 'order', '--known', 'odd.json'], 'odd.json is not as expected'],
    [['run', 'order', '--pinned', '--known', 'stale.json'], 'a saved plan uses. Did you mean "success"?'],
    [['run', 'order', '--pinned', '--known', 'misspelt.json'], 'kind "refuze". Did you mean "refuse"?'],
    [['run', 'order', '--share', 'ci-1'], 'Name it with --temporal'],
    [['run', 'order', '--output', 'typo.mjs'], 'Could not write to typo.mjs'],
    [['run', 'order', 'other/order.ts'], 'are both named "order"'],
    [['run', 'typo.mjs'], 'Unknown key "step". Did you mean "steps"?'],
    [['run', 'unfinished.mjs'], 'unfinished.mjs could not be loaded'],
    [['run', 'nameless.mjs'], 'has no default export'],
    [['run', '--last-failed', '--run', 'green'], 'Nothing failed in'],
    [['experiment', 'order', 'outrage'], 'Did you mean "outage"?'],
    [['experiment', 'bugs/no-fence'], 'search it with: npx saga-chaos run bugs/no-fence'],
    [['ui', '--run', 'nowhere'], 'There is no run in nowhere'],
    [['accept', 'order/once/pay', '--reason', ' '], '--reason must not be empty'],
    [['merge', 'green', '--output', 'green'], '--output would overwrite green'],
    [['replay'], 'Name a trial or history files'],
    [['replay', 'no/such/trial', '--run', 'nowhere'], 'There is no run in nowhere'],
    [['replay', 'order/success/clean', HISTORY], 'not both'],
    [['replay', 'order/success/clean', '--inspect'], '--inspect needs a history file'],
    [['replay', 'order/success/clean', '--run', 'green', '--suite', 'lead'], 'of a suite named "order"'],
    [['replay', HISTORY], 'with --suite or --workflows'],
    [['replay', HISTORY, '--workflows', 'saga/workflows.ts'], 'does not export'],
    [['backlog', '--postgres', 'localhost'], 'expected a postgres:// URL'],
    [['init'], 'is in the way of a starter saga'],
  ])('%j', async ([args, message], { expect }) => {
    const { exitCode, stderr } = await cli(args);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
  });
});
