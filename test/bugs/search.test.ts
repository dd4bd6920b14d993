import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { ENGINES } from '../../dist/chaos/core/trial.js';
import { CORRECTIONS } from '../fixtures/races.ts';
import { commandIn, fixture, readReport } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';
import { correctedRace } from '../support/suite-files.ts';
import { ADVICE } from './advice.ts';
import { distinct, PLANTED } from './planted.ts';

const scratch = scratchFolder();
const { cli, run } = commandIn(scratch);

test.each(PLANTED)(
  'the default search finds $name, as one finding that replays red ten times',
  async ({ name, suite, invariants }) => {
    // TrialFiles, so that `npm run bench:search` need not run these trials again.
    const folder = resolve('.saga-chaos/bugs', name);
    const { exitCode } = await cli(['run', suite, '--repeat', '1', '--output', folder]);
    const { findings: all, trials } = readReport(folder);
    const findings = distinct(all);

    expect(exitCode).toBe(1);
    expect(findings).toHaveLength(1);
    expect([findings[0].invariant, ...findings[0].alsoBreaks].slice(0, invariants.length)).toEqual(
      invariants,
    );
    expect(findings[0].advice).toMatch(ADVICE[name][0]);
    expect(findings[0].plan.length).toBeLessThanOrEqual(2);
    expect(trials.filter(({ verdict }) => verdict === 'inconclusive')).toEqual([]);

    const { report } = await run(['replay', findings[0].trial, '--run', folder, '--repeat', '10']);
    expect(report.replayed).toEqual([{ trial: findings[0].trial, result: 'still there' }]);
    expect(report.findings.find(({ invariant }) => invariant === findings[0].invariant).reproduced).toEqual({
      times: 10,
      of: 10,
    });
  },
);

test.each(PLANTED)(
  'the simulator finds $name too, as --exhaustive does',
  async ({ name, suite, invariants }) => {
    const search = (...flags) => run(['run', suite, '--engine', 'simulated', '--repeat', '1', ...flags]);
    const { exitCode, report } = await search();
    const findings = distinct(report.findings);
    expect([exitCode, findings.map(({ invariant }) => invariant)]).toEqual([1, invariants.slice(0, 1)]);
    expect(findings[0].advice).toMatch(ADVICE[name][0]);
    expect(report.suites[0].notes.join()).toContain('Both engines ran');

    const ids = ({ findings }) => findings.map(({ id }) => id).sort();
    expect(ids(report)).toEqual(ids((await search('--exhaustive')).report));
  },
);

test('the wholesale saga passes its whole default search', async () => {
  const { exitCode, report } = await run(['run', 'wholesale']);
  expect([exitCode, report.trials.filter(({ verdict }) => verdict !== 'passed')]).toEqual([0, []]);
});

test.each(
  ['sound.ts', 'sound-events.ts', 'sound-agent.ts'].flatMap((file) =>
    ENGINES.map((engine) => [file, engine]),
  ),
)('%s, which bugs are planted in, is clean on the %s engine', async (file, engine) => {
  const { exitCode, report } = await run(['run', fixture(file), '--engine', engine]);
  expect([exitCode, report.findings]).toEqual([0, []]);
});

test.each(Object.keys(CORRECTIONS))('%s is clean once it is corrected', async (name) => {
  for (const [engine, timingOnly] of [
    ['simulated', false],
    ['temporal', true],
  ]) {
    const { exitCode, report } = await run([
      'run',
      correctedRace(scratch, name, { timingOnly }),
      '--engine',
      engine,
    ]);
    expect([exitCode, report.findings, report.trials.length > 1]).toEqual([0, [], true]);
  }
});

test.each(['order', 'order-rabbitmq'])('%s is clean under every event fault', async (suite) => {
  for (const grep of ['/event:', 'late-commit']) {
    const { exitCode, report } = await run(['run', suite, '--grep', grep]);
    expect([exitCode, report.skipped, report.trials.filter(({ verdict }) => verdict !== 'passed')]).toEqual([
      0,
      [],
      [],
    ]);
  }
});
