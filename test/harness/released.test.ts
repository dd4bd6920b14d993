// Run folders and the known file of each release, on today's code.
import { copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { commandIn, readReport } from '../support/cli.ts';
import { project } from '../support/project.ts';
import { readReleased, released, RELEASES } from '../support/released.ts';
import { scratchFolder } from '../support/servers.ts';
import { openUi } from '../support/ui.ts';

const BUG = 'bugs/no-idempotency-key';
const FINDING = `${BUG}/once/pay`;
const TRIAL = `${BUG}/success/pay:post-charges:reset-peer.reply`;
const REASON = 'The gateway has no keys';

// The runs of both releases lie in one project, as they do after an upgrade.
const cwd = project(scratchFolder());
const { cli, run } = commandIn(cwd);
const read = (...path) => readFileSync(join(...path), 'utf8');
const saved = (name) => readReport(join(cwd, name));
const ids = (items) => items.map(({ id }) => id);
const killedTrials = (name) =>
  read(cwd, name, 'trials.jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
/** Its commands name the folder that it is in. */
const moved = (finding) => ({
  ...finding,
  replay: expect.stringContaining(`replay ${finding.trial}`),
  inspect: expect.stringContaining(`ui ${finding.trial}`),
});

beforeAll(async () => {
  for (const release of RELEASES)
    for (const name of readdirSync(released(release, 'runs')))
      await execa('tar', ['-xzf', released(release, `runs/${name}`)], { cwd });
  await execa('tar', ['-xzf', released('0347113', 'trip.tar.gz')], { cwd });
});

test.each([
  ['finding', 1, 3, [FINDING, '1,999 + 1,999']],
  ['order', 0, 7, ['order/success/event:deliver:pay.done:event-duplicate.late', 'needs-attention']],
  ['experiment', 1, 2, ['experiments/down', 'experiments/slow']],
  ['inferred', 1, 5, ['trip/once/chargecard', 'trip/atomic/unfinished-step']],
  ['simulated', 0, 8, ['order/success/pay.charge:fail.after.outage']],
  ['races', 1, 4, ['requestPayment:slow-attempt.after', 'of 1 in stock, 2 are held and -1 left']],
])('the run "%s" merges into the same results, and a page of them', async (name, code, count, shown) => {
  const { exitCode, report, folder } = await run(['merge', name]);
  const { seed, suites, trials, skipped, findings, experiments } = saved(name);
  expect([exitCode, report.trials.length]).toEqual([code, count]);
  expect(report).toMatchObject({ seed, suites, trials, skipped, experiments, findings: findings.map(moved) });
  for (const file of trials.flatMap(({ journal, history }) => [journal, history ?? []].flat()))
    expect(JSON.parse(read(folder, file))).toMatchObject(JSON.parse(read(cwd, name, file)));
  for (const text of shown) expect(read(folder, 'report.html')).toContain(text);
});

test('two shards merge, and one alone is no pass', async () => {
  const [first, second] = [saved('shard-1'), saved('shard-2')];
  const { exitCode, report } = await run(['merge', 'shard-1', 'shard-2']);
  expect([exitCode, ids(report.findings)]).toEqual([1, [FINDING]]);
  expect(report).toMatchObject({
    // Each has the clean trial.
    trials: [...first.trials, ...second.trials.slice(1)],
    findings: second.findings.map(moved),
    suites: [{ levels: [{ plans: 111, ran: 12, filtered: 99 }] }],
  });

  const alone = await run(['merge', 'shard-1']);
  expect([alone.exitCode, alone.report.error]).toEqual([3, expect.stringContaining('2/2')]);
});

test.each([
  ['killed', 3, 4],
  ['trip-killed', 1, 5],
])('the run "%s" opens with the trials that had ended', async (name, code, count) => {
  const trials = killedTrials(name);
  const { exitCode, report } = await run(['merge', name]);
  expect([exitCode, report.trials.length]).toEqual([code, count]);
  expect(report).toMatchObject({ trials, error: expect.stringContaining('killed') });

  const { find } = await openUi(cli, '--run', name);
  expect(await find('ChaosVerdict = "passed" and ChaosFault = "none"')).toEqual([trials[0].workflowId]);
});

test("`ui` serves the finding's saga, with its verdict and its whole history", async () => {
  const { trials } = saved('finding');
  const { workflowId, history } = trials.find(({ id }) => id === TRIAL);
  const { url, client, find } = await openUi(cli, '--run', 'finding');
  expect([url, (await fetch(url)).status]).toEqual([expect.stringContaining(`/${workflowId}/`), 200]);
  expect((await find('ChaosVerdict = "violated" and ChaosInvariant = "once"')).sort()).toEqual(
    trials
      .slice(1)
      .map((trial) => trial.workflowId)
      .sort(),
  );

  const saga = client.workflow.getHandle(workflowId);
  expect((await saga.result()).outcome).toBe('completed');
  expect((await saga.fetchHistory()).events.length).toBe(
    JSON.parse(read(cwd, 'finding', history)).events.length,
  );
});

test('a saved finding is still there, under the same ids', async () => {
  const { exitCode, stdout, report } = await run(['replay', TRIAL, '--run', 'finding', '--repeat', '1']);
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining(`still there: ${TRIAL}`)]);
  expect(report).toMatchObject({
    replayed: [{ trial: TRIAL, result: 'still there' }],
    findings: [{ id: FINDING, trial: TRIAL, observed: '2 (1,999 + 1,999)' }],
  });
});

test('`pin` and `accept` read a saved run, and add to a saved known file', async () => {
  const known = JSON.parse(readReleased('1762d3b', 'known.json'));
  copyFileSync(released('1762d3b', 'known.json'), join(cwd, 'known.json'));
  const { id, plan } = saved('finding').trials.at(-1);
  for (const command of [
    ['pin', id],
    ['accept', FINDING, '--reason', 'Still none'],
  ])
    expect((await cli([...command, '--run', 'finding', '--known', 'known.json'])).exitCode).toBe(0);
  expect(JSON.parse(read(cwd, 'known.json'))).toMatchObject({
    pinned: [...known.pinned, { suite: BUG, plan }],
    accepted: [{ ...known.accepted[0], reason: 'Still none' }],
  });
});

test("a saved known file's plans fire as they did, and its finding stays accepted", async () => {
  const flags = ['--pinned', '--known', released('1762d3b', 'known.json'), '--repeat', '1'];
  const { exitCode, report } = await run(['run', BUG, 'order', ...flags]);
  expect(exitCode).toBe(0);
  expect(report.findings).toMatchObject([{ id: FINDING, trial: TRIAL, accepted: REASON }]);

  const results = (trials) =>
    Object.fromEntries(
      trials.map(({ id, verdict, outcome, compensations, faults }) => [
        id,
        { verdict, outcome, compensations, fired: faults.map(({ fired }) => Boolean(fired)) },
      ]),
    );
  expect(results(report.trials)).toEqual(
    results([...saved('finding').trials.slice(0, 2), ...saved('order').trials]),
  );
});

test('a finding with inferred effects is still there, under the same id', async () => {
  const [{ id, trial }] = saved('inferred').findings;
  const { exitCode, report } = await run(['replay', trial, '--run', 'inferred', '--repeat', '1']);
  expect([exitCode, id]).toEqual([1, 'trip/once/chargecard']);
  expect(report).toMatchObject({ replayed: [{ trial, result: 'still there' }], findings: [{ id, trial }] });
});

test('`ui` runs a saved simulated trial on Temporal, says so, and saves no run', async () => {
  const { id } = saved('simulated').trials.find(({ engine }) => engine === 'simulated');
  const { find, printed } = await openUi(cli, id, '--run', 'simulated');
  expect(printed).toMatch(/passed in the saved run[^]*today +passed on today's code/);
  expect(existsSync(join(cwd, '.saga-chaos/runs'))).toBe(false);
  expect(await find(`ChaosTrial = "${id}" and ChaosVerdict = "passed"`)).toHaveLength(1);
});

test('findings with inferred effects, a timing fault and a second saga stay pinned and accepted', async () => {
  const suites = ['trip.suite.ts', ...saved('races').suites.map(({ name }) => name)];
  const flags = ['--pinned', '--known', released('0347113', 'known.json'), '--repeat', '1'];
  const { exitCode, report } = await run(['run', ...suites, ...flags]);
  const byId = (findings, more) =>
    Object.fromEntries(findings.map(({ id, trial, accepted }) => [id, { trial, accepted, ...more }]));
  expect(byId(report.findings)).toEqual(
    byId([...saved('inferred').findings, ...saved('races').findings], { accepted: 'It is rare' }),
  );
  expect([exitCode, report.findings.length]).toEqual([0, 4]);
});

test("the histories of a saved run's trials replay", async () => {
  const files = saved('order').trials.flatMap(({ history }) => (history ? join('order', history) : []));
  const { exitCode, stdout } = await cli(['replay', ...files, '--suite', 'order']);
  expect([exitCode, stdout.match(/^ok /gm)?.length]).toEqual([0, 2]);
});

test('the history of a trial with a timing fault replays', async () => {
  const { suite, history } = saved('races').trials[1];
  const { exitCode, stdout } = await cli(['replay', join('races', history), '--suite', suite]);
  expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/^ok /)]);
});
