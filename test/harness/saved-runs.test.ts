import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { resolveSaga, sagaStatus } from 'saga-chaos/workflow';
import { expect, test } from 'vitest';
import { commandIn, descendantsOf, fixture, readReport, survivorsOf } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { scratchFolder } from '../support/servers.ts';
import { openUi } from '../support/ui.ts';

const cwd = scratchFolder();
const scratch = scratchFolder();
const { cli, run, start } = commandIn(cwd);

test('shards keep no credential in any file, and merge into a run that opens', async () => {
  const env = { TOKEN: 'sk-live-51Hx9aQ2', PASSWORD: 'hunter2' };
  const shard = (part) =>
    run(['run', fixture('leaky.ts'), '--grep', 'act:fail', '--depth', '1', '--shard', part], { env });
  const shards = await Promise.all([shard('1/2'), shard('2/2')]);
  const merged = join(cwd, 'merged');
  const { exitCode } = await cli(['merge', ...shards.map(({ folder }) => folder), '--output', merged]);
  const { trials } = readReport(merged);
  expect([exitCode, trials.length]).toEqual([0, 5]);

  const files = readdirSync(merged, { recursive: true }).filter((file) =>
    statSync(join(merged, file)).isFile(),
  );
  const withPayloads = (text) => text.replace(/(?<="data": ")[^"]+/g, (data) => atob(data));
  const having = (text) =>
    files.filter((file) => withPayloads(readFileSync(join(merged, file), 'latin1')).includes(text));
  expect(new Set(having('amqp://shop:*******@').map((file) => file.split('/')[0]))).toEqual(
    new Set(['histories', 'journals', 'logs', 'temporal']),
  );
  expect([...having(env.TOKEN), ...having(env.PASSWORD)]).toEqual([]);

  const { id, workflowId } = trials.at(-1);
  const { client } = await openUi(cli, id, '--run', merged);
  const history = JSON.stringify(await client.workflow.getHandle(workflowId).fetchHistory(), null, 1);
  expect(withPayloads(history)).toContain('key ****************');
});

test('a run that is killed opens with the trials that had ended, and is no pass', async () => {
  const running = start(['run', fixture('sound.ts'), '--concurrency', '2']);
  await expect.poll(running.journals, { timeout: 300_000 }).toBeGreaterThan(3);
  const processes = await descendantsOf(running.child.pid);
  running.child.kill('SIGKILL');
  const { folder, report } = await running.done;
  await expect.poll(() => survivorsOf(processes)).toEqual([]);
  expect(report.exitCode).toBe(3);

  const { exitCode, stdout } = await cli(['merge', folder, '--reporter', 'json']);
  const { trials, error } = JSON.parse(stdout);
  expect([exitCode, error, trials.length > 2]).toEqual([3, expect.stringContaining('killed'), true]);
  const { find } = await openUi(cli, '--run', folder);
  expect(await find('ChaosVerdict = "passed" and ChaosFault = "none"')).toEqual([trials[0].workflowId]);
});

test('in live mode, a parked saga answers queries and can be resolved', async () => {
  const plan = { input: 'declined', faults: [{ kind: 'refuse', at: at('reserve.undo'), side: 'before' }] };
  writeFileSync(
    join(cwd, 'parking.json'),
    JSON.stringify({ formatVersion: 1, pinned: [{ suite: 'order', plan }] }),
  );
  const { report, folder } = await run(['run', 'order', '--pinned', '--known', 'parking.json']);
  const { id, workflowId, verdict, outcome } = report.trials.at(-1);
  expect([verdict, outcome]).toEqual(['passed', 'needs-attention']);

  const saga = (await openUi(cli, id, '--run', folder, '--live')).client.workflow.getHandle(workflowId);
  await expect
    .poll(() => saga.query(sagaStatus))
    .toMatchObject({ status: 'needs-attention', left: [{ step: 'reserve' }] });
  await saga.executeUpdate(resolveSaga, { args: ['retry'] });
  expect((await saga.result()).outcome).toBe('compensated');
});

test('only the newest runs are kept, with those under way, replays and foreign folders apart', async () => {
  const runs = join(scratch, '.saga-chaos/runs');
  const name = (day, kind = '') => `2020-01-${day}T00-00-00-000Z-abcd${kind}`;
  const days = Array.from({ length: 13 }, (_, index) => name(10 + index));
  for (const each of [...days, name('01', '-replay'), '1-mine'])
    mkdirSync(join(runs, each), { recursive: true });
  for (const each of days.slice(0, 2)) writeFileSync(join(runs, each, 'trials.jsonl'), '');
  utimesSync(join(runs, days[0], 'trials.jsonl'), 0, 0);

  const script = `(await import(${JSON.stringify(resolve('dist/chaos/store/runs.js'))})).pruneRuns(false)`;
  await execa(process.execPath, ['--input-type=module', '-e', script], { cwd: scratch });
  expect([...days, name('01', '-replay'), '1-mine'].filter((each) => !existsSync(join(runs, each)))).toEqual([
    days[0],
    days[2],
  ]);
});
