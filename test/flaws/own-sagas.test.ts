// One plan for each flaw. test/sagas has the whole searches, and the comparison with real waits.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FOUND, sagaSuites } from '../sagas/sagas.ts';
import { commandIn } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const lostReply = (activity, call, more) => ({
  kind: 'reset-peer',
  at: at(activity, 1, { call, nth: 1 }),
  side: 'reply',
  ...more,
});

const pinned = [
  ['trip', 'default', lostReply('chargeCard', 'POST /card/do/:id')],
  ['trip', 'default', lostReply('bookHotel', 'POST /hotel/do/:id', { outage: true })],
  ['subscription', 'monthly', { kind: 'cancel', at: at('lookUpPrice'), side: 'before' }],
  ['provision', 'site', lostReply('createDatabase', 'PUT /databases/:id', { outage: true })],
  ['transfer', 'small', lostReply('debit', 'insert postings')],
  ['transfer', 'small', lostReply('screen', 'screening')],
].map(([suite, input, fault]) => ({ suite, plan: { input, faults: [fault] } }));

function runPinned(flawed) {
  writeFileSync(join(folder, 'saga-chaos.known.json'), JSON.stringify({ formatVersion: 1, pinned }));
  const { files, env } = sagaSuites(folder, flawed);
  return commandIn(folder).run(['run', '--pinned', '--repeat', '1', ...Object.values(files)], { env });
}

test('four sagas written without the library are caught when flawed', async () => {
  const { exitCode, report } = await runPinned(true);
  expect([report.error, exitCode]).toEqual([undefined, 1]);
  expect(report.findings.map(({ id }) => id).sort()).toEqual(Object.values(FOUND).flat().sort());
  expect(report.findings.at(-1).alsoBreaks).toContain('money is conserved');
  expect(report.findings.find(({ suite }) => suite === 'subscription').source).toMatch(/workflows\.cjs:17$/);
});

test('and pass the same plans when corrected', async () => {
  const { exitCode, report } = await runPinned(false);
  expect(report.trials.filter(({ verdict }) => verdict !== 'passed')).toEqual([]);
  expect([report.error, exitCode, report.trials.length]).toEqual([undefined, 0, 4 + pinned.length]);
  expect(report.suites.map(({ judgedFrom }) => judgedFrom)).toEqual([
    'effects',
    'attempts',
    'effects',
    'effects',
  ]);
});
