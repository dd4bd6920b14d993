import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test, vi } from 'vitest';
import { commandsFor } from '../../dist/chaos/core/commands.js';
import { faultTable } from '../../dist/chaos/reports/fault-table.js';
import { ledgerRows } from '../../dist/chaos/reports/ledger.js';
import { runReporters } from '../../dist/chaos/reports/reporters.js';
import { mergeReports } from '../../dist/chaos/run/merge.js';
import { readRun } from '../../dist/chaos/run/saved-run.js';
import { pack, unpack } from '../../dist/chaos/run/distributed/runner.js';
import { at, journal } from '../support/journals.ts';
import { coverage, finding, HOSTILE, hostileReport, report, trial } from '../support/reports.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();

test("others' text moves no cursor, and is no command to a runner", () => {
  const text = runReporters([], hostileReport(), folder);
  expect(text).toContain('onerror');
  expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]|##\[/u);
  expect(text).not.toMatch(/^\s*::/m);
});

test("GitHub gets one annotation for each problem, and a summary in which others' text is no markup", () => {
  vi.stubEnv('GITHUB_STEP_SUMMARY', join(folder, 'summary.md'));
  const annotations = runReporters(['github'], hostileReport(), folder).match(/^::.*/gm);
  vi.unstubAllEnvs();
  expect(annotations).toHaveLength(3);
  expect(annotations[0]).toMatch(
    /^::error file=shop.suite.ts,title=[^:,]+::Faults: fail after pay%0AExpected: 1%0A.*100%250A/,
  );
  const summary = readFileSync(join(folder, 'summary.md'), 'utf8');
  expect(summary).toMatch(/^\| Observed \| \\<\/script.* \\\| \\\[a\\\].* \|$/m);
  expect(summary).not.toMatch(/(?<!\\)[<[]/);
});

test("a printed command gives the shell back the trial's id and the folder", async () => {
  const { replay } = commandsFor(HOSTILE)(`-${HOSTILE}`);
  const { stdout } = await execa('sh', ['-c', replay.replace('npx saga-chaos', "printf '%s\\0'")]);
  expect(stdout.split('\0')).toEqual(['replay', '--run', HOSTILE, '--', `-${HOSTILE}`, '']);
});

test.each([
  ['completed', '+reserve +pay +ship', []],
  ['completed', '+reserve +pay +pay', ['pay', 'ship']],
  ['compensated', '+reserve +pay 0ship -pay -reserve', []],
  ['compensated', '+reserve +pay -pay -pay', ['reserve', 'pay']],
])('for a saga that %s with %s, the ledger marks %j', (outcome, ledger, marked) => {
  expect(
    ledgerRows(journal({ outcome, ledger })).flatMap(({ name, differs }) => (differs ? name : [])),
  ).toEqual(marked);
});

const level = (ran) => ({
  name: 'single faults',
  plans: 3,
  ran,
  filtered: 3 - ran,
  containsFailing: 0,
  cannotFire: 0,
  notRun: 0,
});
const shard = (index, trials, more) =>
  report({
    shard: [index, 2],
    suites: [coverage({ levels: [level(trials.length)] })],
    trials: [trial('clean'), ...trials],
    ...more,
  });

test('shards merge into one report, with each trial and each finding once', () => {
  const merged = mergeReports(
    [
      shard(1, [trial('a', 'violated')], { findings: [finding('a')] }),
      shard(2, [trial('b', 'violated'), trial('c')], { findings: [finding('b')] }),
    ],
    'all',
  );
  expect(merged).toMatchObject({
    exitCode: 1,
    trials: { length: 4 },
    suites: [{ levels: [level(3)] }],
    findings: [{ trials: { length: 2 }, inspect: expect.stringContaining('--run all') }],
  });
});

test.each([
  [0, 'all passed', [shard(1, []), shard(2, [])]],
  [3, 'one is missing', [shard(1, []), shard(1, [])]],
  [3, 'one was interrupted', [shard(1, []), shard(2, [], { error: 'Interrupted' })]],
  [
    3,
    'a trial that they share was inconclusive in one',
    [shard(1, [trial('a')]), shard(2, [trial('a', 'inconclusive')])],
  ],
])('merged shards exit %i when %s', (code, _, shards) => {
  expect(mergeReports(shards).exitCode).toBe(code);
});

test('a plan that two shards ran, with its faults in either order, counts once', () => {
  const faults = ['a', 'b'].map((activity) => ({ kind: 'fail', at: at(activity) }));
  const suites = [coverage({ levels: [level(0), { ...level(1), name: '2 faults', plans: 1 }] })];
  const merged = mergeReports(
    [faults, faults.toReversed()].map((order, index) =>
      shard(index + 1, [trial(`pair ${index}`, 'passed', { plan: { faults: order } })], { suites }),
    ),
  );
  expect([merged.trials.length, merged.suites[0].levels[1]]).toMatchObject([2, { plans: 1, ran: 1 }]);
});

test('a result too large for Temporal is left to the leader, unless it is a violation', () => {
  const bulk = randomBytes(100_000).toString('hex');
  const ended = (verdict) => ({
    trial: trial('a', verdict),
    journal: journal({ entries: [bulk] }),
    history: [bulk],
  });
  expect([pack(ended('passed')), unpack(pack(ended('violated'))).trial.verdict]).toEqual([null, 'violated']);
});

test('an activity that the suite does not declare has a column of its own, after the declared ones', () => {
  const trials = ['fraud.model', 'pay'].map((activity) =>
    trial(activity, 'passed', { plan: { faults: [{ kind: 'fail', at: at(activity) }] } }),
  );
  expect(faultTable(coverage(), trials)[0].trim()).toBe('pay  fraud.model');
});

test('a folder with no run in it is refused, with the remedy', () => {
  expect(() => readRun(join(folder, 'moved'))).toThrow(/no run in .*moved\. Give the folder/);
});
