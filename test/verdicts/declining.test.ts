import { test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';
import { suiteFile } from '../support/suite-files.ts';

const folder = scratchFolder();
const { run } = commandIn(folder);

function search(name, form, grep, engine = 'simulated') {
  const imports = { '{ decliningSuite }': fixture('declining.ts') };
  const file = suiteFile(folder, name, imports, `decliningSuite(${JSON.stringify(form)})`);
  return run(['run', file, '--depth', '1', '--grep', grep, '--repeat', '1', '--engine', engine]);
}

test.concurrent(
  'a payment that says no in its result is asked about, and then needs no refund',
  async ({ expect }) => {
    const asked = await search('asked', {}, ':refuse.before');
    expect([asked.exitCode, asked.report.findings, asked.report.questions]).toMatchObject([
      3,
      [],
      [{ id: 'asked/question/declined', answers: ["declines: ['pay']", expect.anything()] }],
    ]);
    const { exitCode, report } = await search('answered', { declines: ['pay'] }, ':refuse.before');
    expect([exitCode, report.questions]).toEqual([0, []]);
    expect(report.trials.find(({ id }) => id === 'answered/declined/clean').compensations).toEqual([
      'release',
    ]);
  },
);

test.concurrent.for(['simulated', 'temporal'])(
  'a stall that leaves no time for a retry is judged in one try, though the undo is slow, on the %s engine',
  async (engine, { expect }) => {
    const { report } = await search(
      engine,
      { onlyTotal: true, releaseMs: 1200 },
      'usual/ship:overlap',
      engine,
    );
    const trial = report.trials.find(({ id }) => id.endsWith('ship:overlap.before'));
    expect([trial?.tries, trial?.faults[0].symptom]).toEqual([
      1,
      'the saga ended without it, as it left no time for a retry',
    ]);
    expect(trial.violations.map(({ invariant }) => invariant)).toContain('recovers');
  },
);

test.concurrent(
  'a kill elsewhere costs an activity that polls within a total time-out none of its retries',
  async ({ expect }) => {
    const { report } = await search(
      'polls',
      { onlyTotal: true, polls: 3 },
      'usual/hold:worker-kill.after',
      'temporal',
    );
    expect(report.trials.find(({ id }) => id.endsWith('hold:worker-kill.after'))).toMatchObject({
      verdict: 'passed',
      outcome: 'completed',
    });
  },
);
