// An activity that fails at random must not hide a double charge.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { scratchFolder } from '../support/servers.ts';
import { suiteFile } from '../support/suite-files.ts';

const folder = scratchFolder();
const { run } = commandIn(folder);

/** The saga charges with no idempotency key, and the given attempts of the run fail before they charge. */
function writeSuite(name, attempts) {
  const code = JSON.stringify({ keyed: false, chance: { file: `${name}.count`, attempts } });
  return suiteFile(
    folder,
    name,
    { '{ shopSuite }': fixture('false-passes.ts') },
    `shopSuite({ code: ${code} })`,
  );
}

function loseResult(name, attempts) {
  const plan = { input: 'default', faults: [{ kind: 'fail', at: at('pay'), side: 'after' }] };
  const known = `${name}.json`;
  writeFileSync(join(folder, known), JSON.stringify({ formatVersion: 1, pinned: [{ suite: name, plan }] }));
  return run(['run', writeSuite(name, attempts), '--pinned', '--known', known, '--repeat', '1']);
}

test.concurrent('a lost result is tried again if its attempt failed by itself', async ({ expect }) => {
  const { exitCode, report } = await loseResult('once', [2]);
  expect([exitCode, report.findings.map(({ id }) => id)]).toEqual([1, ['once/once/pay']]);
});

test.concurrent('a plan whose attempt always fails by itself does not pass', async ({ expect }) => {
  const { exitCode, report } = await loseResult('always', [2, 4, 6, 8, 10]);
  expect([exitCode, report.trials[1].reason]).toEqual([
    3,
    'pay failed by itself, before the fault could follow its effect',
  ]);
});

test.concurrent(
  'a failure in the clean trial does not move the faults to a retry that others never make',
  async ({ expect }) => {
    const file = writeSuite('clean', [1]);
    const { exitCode, report } = await run([
      'run',
      file,
      '--depth',
      '1',
      '--grep',
      'charges:reset-peer.reply',
      '--repeat',
      '1',
    ]);
    expect([exitCode, report.findings.map(({ trial }) => trial)]).toEqual([
      1,
      ['clean/default/pay:post-charges:reset-peer.reply'],
    ]);
  },
);
