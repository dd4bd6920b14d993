import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { FORMS } from '../fixtures/false-passes.ts';
import { commandIn, fixture } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const { cli, run } = commandIn(folder);

const on = (activity, call, kind, more) => ({ kind, at: at(activity, 1, { call, nth: 1 }), ...more });
const LOST = on('pay', 'POST /charges', 'reset-peer', { side: 'reply' });
const ALL_LOST = { ...LOST, outage: true };
const rejection = (api) => on('pay', `POST /v1/${api}`, 'endless-rejection');

/** Each case's plan, its finding, and what that says. */
const CASES = {
  unrefunded: [
    [ALL_LOST],
    'atomic/no-compensation-pay',
    { advice: expect.stringContaining("harmless: ['pay']") },
  ],
  'unrefunded-after-child': [
    [ALL_LOST],
    'atomic/no-compensation-pay',
    { observed: 'pay in effect, hold undone' },
  ],
  'charge-id': [[LOST], 'once/pay', { observed: expect.stringMatching(/^2 \(charges_\d+, charges_\d+\)$/) }],
  'charge-id-in-loop': [[LOST], 'once/pay', { expected: '3 effects, going by the clean trial' }],
  replan: [[ALL_LOST], 'once/pay', { expected: '1 effect, going by the clean trial' }],
  fallback: [[ALL_LOST], 'atomic/fallback-pay', { observed: 'pay and invoice in effect' }],
  messages: [[rejection('messages')], 'budget/overdrawn', { observed: '1,000' }],
  responses: [[rejection('responses')], 'budget/overdrawn', { observed: '1,000' }],
  'dead-letter': [
    [LOST],
    'delivered/dead-letter',
    { advice: expect.stringContaining("deadLetters: ['paid-*']") },
  ],
  disturbed: [[LOST], 'once/pay', { reproduced: { times: 0, of: 1 } }],
  'gateway-timeout': [[on('pay', 'POST /charges', 'http-504')], 'atomic/unfinished-step', { steps: ['pay'] }],
  committed: [[on('pay', 'POST /receipts', 'down')], 'atomic/unfinished-step', { steps: ['pay'] }],
  swallowed: [
    [{ kind: 'refuse', at: at('pay'), side: 'before' }, on('release', 'POST /holds/undo', 'down')],
    'atomic/futile-hold',
    {},
  ],
};

function writeSuite(file, name, form) {
  const from = JSON.stringify(fixture('false-passes.ts'));
  const text = `import { FORMS, shopSuite } from ${from};\nexport default shopSuite(FORMS['${name}'][${form}]);`;
  writeFileSync(join(folder, `${file}.mts`), text);
  return `${file}.mts`;
}

/** One run of these forms, each under its case's plan. */
function runForms(known, forms) {
  const pinned = forms.map(([name, form]) => {
    const faults = name === 'messages' && form === 2 ? [LOST] : CASES[name][0];
    return { suite: `${name}-${form}`, plan: { input: 'default', faults } };
  });
  writeFileSync(join(folder, known), JSON.stringify({ formatVersion: 1, pinned }));
  const files = forms.map(([name, form]) => writeSuite(`${name}-${form}`, name, form));
  return run(['run', ...files, '--pinned', '--known', known, '--repeat', '1']);
}

describe.concurrent('sagas that only seem sound', () => {
  test('are each red for their own reason', async ({ expect }) => {
    const { exitCode, report } = await runForms(
      'flawed.json',
      Object.keys(CASES).map((name) => [name, 0]),
    );
    expect(report.findings).toMatchObject(
      Object.entries(CASES).map(([name, [, id, says]]) => ({ id: `${name}-0/${id}`, ...says })),
    );
    expect(exitCode).toBe(1);
  });

  test('are green once corrected, and the summary says what was left and what was not counted', async ({
    expect,
  }) => {
    const forms = Object.keys(CASES).flatMap((name) =>
      FORMS[name].slice(1).map((_, index) => [name, index + 1]),
    );
    const { exitCode, report } = await runForms('corrected.json', forms);
    expect(report.trials.filter(({ verdict }) => verdict !== 'passed')).toEqual([]);
    expect([exitCode, report.trials.length]).toEqual([0, 2 * forms.length]);

    const suite = (name) => report.suites.find((each) => each.name === name);
    expect(suite('unrefunded-2').notes).toEqual([expect.stringMatching(/^Left in effect.*: pay\.$/)]);
    expect(suite('messages-1').invariants.checked).toContain('budget');
    expect(suite('messages-2').invariants.checked).not.toContain('budget');
    expect(suite('messages-2').invariants.notChecked).toContainEqual({
      name: 'budget.tokens',
      why: expect.stringContaining('no token was counted'),
    });
  });
});

test('a finding that was accepted for a rare fault fails the run when an everyday one causes it', async () => {
  const file = writeSuite('accepted', 'charge-id', 0);
  const search = (grep) => run(['run', file, '--depth', '1', '--grep', grep, '--repeat', '1']);
  const accept = ({ folder }) => cli(['accept', 'accepted/once/pay', '--run', folder, '--reason', 'rare']);

  await accept(await search('pay:worker-kill.after'));
  expect((await search('pay:worker-kill.after')).exitCode).toBe(0);
  const everyday = await search('charges:reset-peer.reply');
  expect(everyday.stdout).toContain('it also is caused by pay:post-charges:reset-peer.reply');
  expect(everyday.exitCode).toBe(1);

  await accept(everyday);
  const { exitCode, report } = await run(['run', file, '--depth', '1', '--grep', 'pay:worker-kill.after']);
  expect([exitCode, report.findings[0].reproduced]).toEqual([0, { times: 1, of: 1 }]);
});
