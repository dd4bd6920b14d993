// The simulator searches, and Temporal has the last word.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execaNode } from 'execa';
import { expect, test } from 'vitest';
import { trialId } from '../../dist/chaos/core/plan.js';
import { unsupportedSdk } from '../../dist/chaos/engines/simulated/simulated-engine.js';
import { commandIn, fixture } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';
import { openUi } from '../support/ui.ts';

const { cli, run } = commandIn(scratchFolder());
const search = (variant, grep, { flags = [], env } = {}) =>
  run(['run', fixture('engines/payments.ts'), '--grep', grep, '--depth', '1', '--repeat', '1', ...flags], {
    env: { VARIANT: variant, ...env },
  });
const enginesOf = ({ trials }) => [...new Set(trials.map(({ engine }) => engine))].sort();
const idsOf = ({ findings }) => findings.map(({ id }) => id);
const broken = (BREAK) => ({
  env: { BREAK, NODE_OPTIONS: `--import=${fixture('engines/break-simulator.js')}` },
});

test('a sound saga passes, partly in the simulator, and ui runs such a trial on Temporal', async () => {
  const { exitCode, report, stdout, folder } = await search('', 'charge:');
  const simulated = report.trials.filter(({ engine }) => engine === 'simulated');
  expect([exitCode, report.error]).toEqual([0, undefined]);
  expect(stdout).toContain(
    `Engines: ${simulated.length} trials ran in the simulator, and ${report.trials.length - simulated.length} on Temporal.`,
  );
  expect(simulated.length).toBeGreaterThan(report.trials.length / 3);
  expect(enginesOf({ trials: report.trials.filter(({ id }) => id.includes(':reset.')) })).toEqual([
    'temporal',
  ]);

  const ui = await openUi(cli, simulated[0].id, '--run', folder);
  expect(ui.said()).toContain('Running it on Temporal');
  expect(await ui.find(`ChaosTrial="${simulated[0].id}" and ChaosVerdict="passed"`)).toHaveLength(1);
});

test.concurrent("a finding's trial is Temporal's, and has a history", async () => {
  const { exitCode, report, folder } = await search('keyless', 'charge:post');
  expect([exitCode, idsOf(report)]).toEqual([1, ['payments/once/charge']]);
  const example = report.trials.find(({ id }) => id === report.findings[0].trial);
  expect([example.engine, existsSync(join(folder, example.history))]).toEqual(['temporal', true]);
  expect(enginesOf({ trials: report.trials.filter(({ verdict }) => verdict === 'violated') })).toContain(
    'simulated',
  );
});

test.concurrent('a killed worker forgets what it held in memory', async () => {
  const { report } = await search('memory', 'worker-');
  const violated = report.trials.filter(({ verdict }) => verdict === 'violated');
  expect(violated.map(({ id }) => id)).toEqual(['payments/default/charge:worker-kill.after']);
  expect(report.suites[0].notes.join()).toContain('and agreed on');
});

test.concurrent.for([
  ['lock', 1, ['payments/recovers/charge']],
  ['stealable-lock', 0, []],
])('a worker that is killed inside an attempt runs no finally: %s', async ([variant, code, findings]) => {
  const { exitCode, report } = await search(variant, 'done:worker-kill');
  expect([exitCode, idsOf(report), enginesOf(report)]).toEqual([code, findings, ['temporal']]);
  expect(report.suites[0].notes.join()).toContain('Both engines ran');
});

test.concurrent.for(['patient-signal', 'patient-timer'])(
  "a call that gets no answer goes straight to the attempt's own deadline: %s",
  async (variant) => {
    const at = { activity: 'charge', occurrence: 1, attempt: 1, call: 'POST /:id/charge/done', nth: 1 };
    const { stdout } = await execaNode(
      fixture('engines/run-inputs.js'),
      [fixture('engines/payments.ts'), 'simulated', JSON.stringify([{ kind: 'timeout', at, side: 'reply' }])],
      { env: { VARIANT: variant } },
    );
    const ends = JSON.parse(stdout).filter((end) => end.at.activity === 'charge');
    expect(ends).toMatchObject([
      { result: 'failed', error: expect.stringContaining('aborted') },
      { result: 'ok' },
    ]);
  },
);

test.concurrent('a payload of 1 MB stays in the simulator', async () => {
  const { exitCode, report } = await search('large', 'charge:post-id-charge-done:reset-peer');
  expect([exitCode, enginesOf(report)]).toEqual([0, ['simulated', 'temporal']]);
  expect(report.suites[0].notes.join()).not.toMatch(/simulator/);
});

test.concurrent('a covered plan replays by its id', async () => {
  const env = { VARIANT: '' };
  const { exitCode, report, folder } = await run(['run', fixture('engines/payments.ts'), '--depth', '1'], {
    env,
  });
  const id = report.trials
    .filter(({ shared }) => shared)
    .flatMap(({ plan }) => plan.faults.map((fault) => trialId('payments', { ...plan, faults: [fault] })))
    .find((each) => !report.trials.some((trial) => trial.id === each));
  const replayed = await run(['replay', id, '--run', folder, '--repeat', '1'], { env });
  expect([exitCode, replayed.exitCode, replayed.report.replayed]).toEqual([
    0,
    0,
    [{ trial: id, result: 'passes' }],
  ]);
});

test.concurrent('a kill beside an attempt that is at work goes to Temporal', async () => {
  const { report } = await search('lost', 'charge:worker-kill.after');
  expect(report.suites[0].notes).toContain(
    'The simulator left 1 trial to Temporal: its worker was killed while an activity was at work.',
  );
});

test.concurrent('what a reconciler does once a parked trial is over stays out of its journal', async () => {
  const { report } = await search('parked', 'charge:refuse');
  expect(report.suites[0].notes.join()).toContain('Both engines ran 2 plans, and agreed');
  expect(report.trials.at(-1).outcome).toBe('needs-attention');
});

test.concurrent.for([
  ['client', 'an activity calls Temporal', []],
  ['branch', 'a parallel branch raced with a failure or a cancellation', []],
  ['async', 'finishLater is completed from outside', []],
  ['replay', 'its workflow did not replay', ['payments/replays/replay']],
])('the %s variant has the trial with a failed step go to Temporal', async ([variant, reason, findings]) => {
  const { report } = await search(variant, 'charge:refuse');
  expect(report.suites[0].notes).toContain(`The simulator left 1 trial to Temporal: ${reason}.`);
  expect([enginesOf(report), idsOf(report)]).toEqual([['temporal'], findings]);
  expect(report.trials.at(-1)).toMatchObject({ outcome: 'compensated', tries: 1 });
});

test.concurrent.for([
  ['a termination beside another branch', 'branch', 'charge:terminate.before'],
  ['a time-out beside another branch', 'branch', 'charge:execution-timeout.before'],
])('%s goes to Temporal', async ([, variant, grep]) => {
  const { report } = await search(variant, grep);
  expect(report.suites[0].notes).toContain(
    'The simulator left 1 trial to Temporal: a parallel branch raced with a failure or a cancellation.',
  );
});

test.concurrent.for([
  ['hides a bug', 'retries succeed unrun', 'keyless', 1, ['payments/once/charge']],
  ['invents one', 'retries never happen', '', 0, []],
])('a simulator that %s is noticed, and Temporal searches', async ([, how, variant, code, findings]) => {
  const { exitCode, report, stdout } = await search(variant, 'charge:fail.after', broken(how));
  expect(stdout).toMatch(/The simulator's verdicts were set aside.* it and Temporal differ in /);
  expect([exitCode, idsOf(report), enginesOf(report)]).toEqual([code, findings, ['temporal']]);
  expect(report.suites[0].levels).toMatchObject([{ ran: 2, notRun: 0 }]);
});

test.concurrent.for([
  [['--engine', 'temporal'], []],
  [['--real-waits'], [expect.stringContaining('The simulator was not used, as --real-waits was given')]],
])('%j overrules the suite', async ([flags, notes]) => {
  const { report } = await search('brief', 'reserve:refuse', { flags });
  expect(report.suites[0].notes.filter((note) => /simulator|engines/.test(note))).toEqual(notes);
});

test('an SDK that the simulator has not been checked on is left to Temporal', () => {
  expect(['1.13.0', '1.28.2'].map(unsupportedSdk)).toEqual([undefined, undefined]);
  for (const version of ['1.12.9', '1.29.0', '2.13.0'])
    expect(unsupportedSdk(version)).toContain(`this is ${version}`);
});
