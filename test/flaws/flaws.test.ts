import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const { run } = commandIn(folder);
const runFlawed = (FLAW, grep = 'act:fail.before', more = []) =>
  run(['run', fixture('flawed.ts'), '--grep', grep, '--max-trials', '2', ...more], {
    env: { FLAW, LEDGER: 'all' },
  });

// Side by side, since most of their time is spent waiting.
describe.concurrent('a real worker that', () => {
  test.for([
    ['keeps a client after an error', 'never-released', 'reset-peer', 'no-leak', 'never released'],
    ['pools a client in a transaction', 'open-transaction', undefined, 'no-leak', 'inside a transaction'],
    ['waits on a half-open socket', 'no-deadline', 'select:timeout', 'no-leak', 'half-open'],
    ['deadlocks a full pool', 'nested-checkout', 'pool-exhaustion', 'alive', 'full pool'],
    ['exits', 'exits', undefined, 'alive', 'exit code 1'],
    ['throws outside any promise', 'throws', undefined, 'alive', 'uncaught exception'],
    ['fails on every retry', 'fails-for-ever', undefined, 'terminates', 'already exists'],
    ['is not deterministic', 'nondeterministic', undefined, 'replays', 'ondeterminis'],
  ])('%s', async ([, flaw, grep, invariant, observed], { expect }) => {
    const { exitCode, report } = await runFlawed(flaw, grep, ['--repeat', '1']);
    expect(report.findings).toMatchObject([{ invariant, observed: expect.stringContaining(observed) }]);
    expect(report.findings[0]).toMatchObject({
      advice: expect.any(String),
      source: expect.stringMatching(/flawed-workflows\.ts:\d+$/),
    });
    expect(exitCode).toBe(1);
  });
});

test('a violation that does not happen again is still one', async () => {
  const { exitCode, report, stdout } = await runFlawed('intermittent');
  expect([exitCode, report.findings[0].reproduced]).toEqual([1, { times: 0, of: 3 }]);
  expect(stdout).toContain('0 of 3 times');
});

test.each([
  ['no-effects', 3, 'nothing to judge by'],
  ['shared-data', 2, 'trials disturb each other'],
  ['misspelt', 2, 'no activity "unod". Did you mean "undo"?'],
  ['no-workflow', 2, 'exports no "singel". Did you mean "single"?'],
  ['no-activity', 2, 'calls "forgotten", which is not among them'],
  ['no-activity-among-agents', 2, 'calls "forgotten", which is not among them'],
  ['no-bundle', 2, 'do not bundle'],
  ['odd-outcome', 2, 'outcome returned "complete". Did you mean "completed"?'],
  ['odd-effects', 2, 'effects returned the wrong shape'],
  ['odd-step', 2, 'the step "acts", which is no activity. Did you mean "act"?'],
  ['odd-input', 2, 'arguments as an array'],
  ['setup-throws', 2, 'setup failed: no licence'],
  ['worker-throws', 2, 'no licence'],
  ['invariant-throws', 2, '"mine" could not be checked: no licence'],
  ['invariant-false', 2, '"mine" returned false'],
  ['kills-replay', 3, 'The worker that replays histories has stopped'],
  ['setup-exits', 3, 'process.exit'],
])('a suite with the flaw %s does not pass', async (flaw, code, message) => {
  const { exitCode, stderr } = await runFlawed(flaw);
  expect(stderr).toContain(message);
  expect(exitCode).toBe(code);
});

test('a deadline that real back-offs would pass is passed with shortened ones, and only then', async () => {
  const { report } = await runFlawed('deadline', 'act:fail.before', ['--max-trials', '3']);
  expect(Object.fromEntries(report.trials.map(({ id, outcome }) => [id, outcome]))).toEqual({
    'flawed/only/clean': 'completed',
    'flawed/only/act:fail.before': 'completed',
    'flawed/only/act:fail.before.outage': 'failed',
  });
});

test('a run in which no fault is tried does not pass', async () => {
  const { exitCode, stderr } = await runFlawed('none', 'no such plan');
  expect([exitCode, stderr]).toEqual([3, expect.stringContaining('No fault was tried')]);
});

test('pinned plans do not pass with nothing to judge by', async () => {
  const known = join(folder, 'pinned.json');
  const fault = { kind: 'fail', side: 'before', at: { activity: 'act', occurrence: 1, attempt: 1 } };
  const pinned = [{ suite: 'flawed', plan: { input: 'only', faults: [fault] } }];
  writeFileSync(known, JSON.stringify({ formatVersion: 1, pinned }));
  const { exitCode, stderr } = await runFlawed('no-effects', undefined, ['--pinned', '--known', known]);
  expect([exitCode, stderr]).toEqual([3, expect.stringContaining('nothing to judge by')]);
});
