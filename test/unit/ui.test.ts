import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { extract } from 'tar';
import { expect, test } from 'vitest';
import { ProxiedTrial } from '../../dist/chaos/engines/command/proxied-trial.js';
import { timelineLabels } from '../../dist/chaos/trial/timeline-labels.js';
import { readReset, resetNotice } from '../../dist/chaos/ui/resets.js';
import { trialRows, violatedRows } from '../../dist/chaos/ui/trial-rows.js';
import { unrestored } from '../../dist/chaos/ui/unrestored.js';
import { commandIn, readReport } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { released } from '../support/released.ts';
import { finding, report, trial } from '../support/reports.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const violated = (more) =>
  trial('a', 'violated', {
    ...{ tries: 1, namespace: 'one', violations: [{ invariant: 'once', message: 'pay ran twice' }] },
    ...more,
  });

test("a trial that ran again has the saved run's verdict, and today's apart from it", () => {
  expect(trialRows(violated({ engine: 'simulated' }), trial('a'))).toEqual([
    ['trial', 'a: violated in the saved run'],
    ['plan', 'fail after pay (attempt 1)'],
    ['breaks', 'once: pay ran twice'],
    ['today', "passed on today's code, and that is the workflow which is shown"],
  ]);
  expect(trialRows(trial('a', 'passed', { tries: 0 }), violated())[0]).toEqual([
    'trial',
    'a: covered by other trials in the saved run',
  ]);
});

test('the list of violated trials says which of them it lacks', () => {
  const found = violated();
  const rows = (...others) => {
    const run = { found, report: report({ trials: [found, trial('b'), ...others] }) };
    return violatedRows('url', run, run);
  };
  const simulated = violated({ engine: 'simulated' });
  expect(rows()).toEqual([['violated', 'url']]);
  expect(rows(simulated, simulated, violated({ namespace: 'two' }))[1][1]).toContain(
    "has 1 of the run's 4 violated trials, as 2 ran in the simulator and 1 ran on another server.",
  );
  expect(violatedRows('url', { found: simulated }, { found })).toEqual([
    ['', "Temporal UI has only this replay, and none of the saved run's trials."],
  ]);
});

const started = (more) => ({ workflowExecutionStartedEventAttributes: { ...more } });
const RESET = { workflowTaskFailedEventAttributes: { newRunId: 'new' } };
const HOLD = { activityTaskScheduledEventAttributes: { activityType: { name: 'hold' } } };

test.each([
  [[started(), RESET, HOLD], true, 'starts from the state that its trial began with'],
  [[started(), HOLD, HOLD, RESET], true, 'kept earlier steps (hold), but'],
  [[started({ continuedExecutionRunId: 'old' }), RESET], true, "(its earlier runs' steps)"],
  [[started(), RESET], false, 'It is only a part of a trial'],
])('a reset is said to be restored only at the start of a saga: %#', (events, isSaga, said) => {
  expect(resetNotice(readReset('t1', 'new', { events }), isSaga)).toContain(said);
  expect(readReset('t1', 'other', { events })).toBeUndefined();
});

test('an input that has changed, messages and real services are named before a reset', async () => {
  const payloads = [{ metadata: { encoding: Buffer.from('json/plain') }, data: Buffer.from('{"port":1}') }];
  const said = (suite, args, signalName) => {
    const events = [
      started({ input: { payloads } }),
      { workflowExecutionSignaledEventAttributes: { signalName } },
    ];
    const handle = {
      describe: () => ({ raw: { workflowExecutionInfo: {} } }),
      fetchHistory: () => ({ events }),
    };
    return unrestored({ workflow: { getHandle: () => handle } }, suite, 't1', args);
  };
  expect(await said({}, [{ port: 1, note: undefined }], 'sagaChaosSkip')).toEqual([]);
  expect(await said({ hosts: ['pay.test'] }, [{ port: 2 }], 'paid')).toEqual(
    ['the suite now makes another', 'signals and updates again', 'pay.test'].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

test("a worker's command has a delayed message named on its first row, and a child's fault on the child's", () => {
  const faults = [
    { kind: 'message-delay', at: at('paid', 1, { event: 'signal' }) },
    { kind: 'refuse', at: at('charge') },
  ];
  const proxied = new ProxiedTrial('t1', {}, true);
  proxied.request = { labels: timelineLabels({}, { faults }, new Map([['charge', new Set(['payment'])]])) };
  const child = (name) => ({ startChildWorkflowExecutionCommandAttributes: { workflowType: { name } } });
  const timer = { startTimerCommandAttributes: { timerId: '1' } };
  const summaries = [timer, child('payment'), child('shipping')].map((command) => {
    proxied.command(proxied.run('t1', 'run'), command);
    return command.userMetadata && JSON.parse(Buffer.from(command.userMetadata.summary.data));
  });
  expect(summaries).toEqual([
    'fault: message-delay on signal paid',
    'fault in payment: refuse on charge',
    undefined,
  ]);
});

test("pin takes a finding's id and a workflow's, as ui does", async () => {
  await extract({ file: released('1762d3b', 'runs/finding.tar.gz'), cwd: folder });
  const { findings, trials } = readReport(join(folder, 'finding'));
  const { suite, plan, workflowId } = trials.find(({ id }) => id === findings[0].trial);
  for (const [known, id] of Object.entries({ 'a.json': findings[0].id, 'b.json': workflowId })) {
    await commandIn(folder).cli(['pin', id, '--run', 'finding', '--known', known]);
    expect(JSON.parse(readFileSync(join(folder, known), 'utf8')).pinned).toEqual([{ suite, plan }]);
  }
});

test('accept after a replay also takes the causes that the latest search saw, and no earlier ones', async () => {
  const runs = [['stale'], ['reset-peer', 'timeout'], ['timeout']];
  for (const [index, causedBy] of runs.entries()) {
    const run = join(folder, '.saga-chaos/runs', `${index}`);
    const saved = report({ findings: [finding('a', { causedBy })], replayed: index === 2 ? [] : undefined });
    mkdirSync(run, { recursive: true });
    writeFileSync(join(run, 'report.json'), JSON.stringify(saved));
  }
  await commandIn(folder).cli(['accept', 'shop/once/pay', '--reason', 'No keys', '--known', 'c.json']);
  const { accepted } = JSON.parse(readFileSync(join(folder, 'c.json'), 'utf8'));
  expect(accepted.map(({ causedBy }) => causedBy.sort())).toEqual([['reset-peer', 'timeout']]);
});
