import { describe, expect, test } from 'vitest';
import { ENGINES } from '../../dist/chaos/core/trial.js';
import { commandIn } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';
import { FOUND, sagaSuites } from './sagas.ts';

const folder = scratchFolder();
const { run } = commandIn(folder);
const [flawed, corrected] = [true, false].map((form) => sagaSuites(folder, form));

describe.each(Object.keys(FOUND))('%s', (name) => {
  test.each(ENGINES)('is caught by the default search when flawed, on the %s engine', async (engine) => {
    const { exitCode, report } = await run(['run', flawed.files[name], '--engine', engine], {
      env: flawed.env,
    });
    expect([exitCode, report.findings.map(({ id }) => id).sort()]).toEqual([1, FOUND[name]]);
  });

  test.each(ENGINES)('is clean when corrected, on the %s engine', async (engine) => {
    const { exitCode, report } = await run(['run', corrected.files[name], '--engine', engine], {
      env: corrected.env,
    });
    expect([exitCode, report.findings, report.trials.filter(({ verdict }) => verdict !== 'passed')]).toEqual([
      0,
      [],
      [],
    ]);
  });

  // A fault that leaves an attempt unanswered would wait out time-outs of minutes, so none is among these.
  test('ends the same way with real waits', async () => {
    const endings = async (...flags) => {
      const args = [
        'run',
        flawed.files[name],
        '--engine',
        'temporal',
        '--depth',
        '1',
        '--grep',
        ':fail.',
        '--concurrency',
        '24',
        ...flags,
      ];
      const { report } = await run(args, { env: { ...flawed.env, BRIEF: '1' } });
      expect(report.trials.length).toBeGreaterThan(8);
      return Object.fromEntries(
        report.trials.map(({ id, outcome, verdict, compensations }) => [
          id,
          [outcome, verdict, compensations.sort()],
        ]),
      );
    };
    expect(await endings()).toEqual(await endings('--real-waits'));
  });
});
