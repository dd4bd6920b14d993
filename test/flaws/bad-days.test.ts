import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { commandIn, descendantsOf, fixture, survivorsOf } from '../support/cli.ts';
import { project } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const { cli, run, start } = commandIn(folder);
const SUITE = fixture('bad-days.ts');
const on = (DAY) => ({ env: { DAY } });

describe.concurrent('a run', () => {
  test('whose effects spin ends by itself, with the trials so far', async ({ expect }) => {
    const { exitCode, stderr, report } = await run(['run', SUITE], on('spinning-effects'));
    expect([exitCode, stderr]).toEqual([3, expect.stringContaining('effects kept the process busy')]);
    expect(report.trials).toMatchObject([{ id: 'bad-days/default/clean' }]);
  });

  test('whose effects reject names them', async ({ expect }) => {
    const { exitCode, stderr } = await run(['run', SUITE], on('rejecting-effects'));
    expect([exitCode, stderr]).toEqual([3, expect.stringContaining('effects failed: no licence')]);
  });

  // Left alone, the hanging trial would hold the run for ten minutes, and then be a finding.
  test('that --max-time cuts off reports a hanging trial as inconclusive', async ({ expect }) => {
    const { report } = await run(
      ['run', SUITE, '--grep', 'act:fail.before', '--max-time', '60'],
      on('hanging-activity'),
    );
    expect(report).toMatchObject({ stoppedBy: '--max-time', findings: [] });
    expect(report.exitCode).toBe(3);
    expect(report.trials.at(-1)).toMatchObject({
      verdict: 'inconclusive',
      reason: expect.stringContaining('--max-time ran out, and act did not return'),
    });
  });

  test("raises no alarm for an overlap that an activity's own deadline rules out", async ({ expect }) => {
    const args = ['run', SUITE, '--depth', '1', '--grep', 'timeout.reply', '--max-trials', '2'];
    const { exitCode, report } = await run(args, on('own-deadline'));
    expect([exitCode, report.trials.map(({ verdict }) => verdict)]).toEqual([0, ['passed', 'passed']]);
  });

  test('puts faults on the statements of a client in native code', async ({ expect }) => {
    const cwd = project(folder, { 'native.mts': `export { default } from ${JSON.stringify(SUITE)};` });
    mkdirSync(join(cwd, 'node_modules/pg-native'));
    const { exitCode, report } = await commandIn(cwd).run(
      ['run', 'native.mts', '--grep', 'select:reset-peer'],
      on('native-client'),
    );
    expect([exitCode, report.trials[1]?.faults]).toMatchObject([
      0,
      [{ at: 'act > select, request (attempt 1)', fired: true }],
    ]);
  });
});

test('a second run is kept out of a folder, and a worker that spins does not outlive the first', async () => {
  const first = start(['run', SUITE], on('spinning-activity'));
  await expect.poll(() => existsSync(join(folder, 'spinning')), { timeout: 300_000 }).toBe(true);
  const output = first.child.spawnargs.at(-1);
  const second = await cli(['run', SUITE, '--output', output]);
  expect([second.exitCode, second.stderr]).toEqual([
    2,
    expect.stringContaining(`Another run (process ${first.child.pid})`),
  ]);

  const processes = await descendantsOf(first.child.pid);
  first.child.kill('SIGKILL');
  await expect.poll(() => survivorsOf(processes)).toEqual([]);

  // Nor does a job summary that cannot be written change the verdict.
  writeFileSync(join(folder, 'a file'), '');
  const env = { GITHUB_STEP_SUMMARY: join(folder, 'a file', 'summary') };
  const few = ['--grep', 'act:fail.before', '--max-trials', '2'];
  const third = await cli(['run', SUITE, '--output', output, ...few, '--reporter', 'github'], { env });
  expect([third.exitCode, third.stderr]).toEqual([
    0,
    expect.stringContaining('summary could not be written'),
  ]);
});
