import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { commandIn, descendantsOf, survivorsOf } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { pythonProject } from '../support/python.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();
let folder;
beforeAll(async () => void (folder = await pythonProject(parent)));

const on = (activity, kind, side, more) => ({ kind, at: at(activity), side, ...more });
const inCall = (activity, call, kind, side) => ({ kind, at: at(activity, 1, { call, nth: 1 }), side });

test('a Python saga meets faults on its attempts, its worker and its calls, and its two-day wait is skipped', async () => {
  const faults = [
    inCall('hold_bike', 'commit', 'reset-peer', 'reply'),
    inCall('hold_bike', 'commit', 'reset-peer', 'request'),
    inCall('charge', 'POST /card/do/:id', 'timeout', 'reply'),
    on('charge', 'fail', 'after', { outage: true }),
    on('charge', 'run-twice', 'before'),
    on('charge', 'overlap', 'before'),
    on('charge', 'worker-kill', 'after'),
    on('charge', 'worker-cutoff', 'after'),
    on('hold_bike', 'cancel', 'after'),
  ];
  const pinned = faults.map((fault) => ({ suite: 'rental', plan: { input: 'default', faults: [fault] } }));
  writeFileSync(join(folder, 'saga-chaos.known.json'), JSON.stringify({ formatVersion: 1, pinned }));
  const { exitCode, report } = await commandIn(folder).run(['run', 'rental.suite.ts', '--pinned']);

  const results = report.trials.map(({ id, verdict, outcome, faults }) => [
    id.replace('rental/default/', ''),
    `${verdict}, ${outcome}${faults.every(({ fired }) => fired) ? '' : ', not fired'}`,
  ]);
  expect(Object.fromEntries(results)).toEqual({
    clean: 'passed, completed',
    'hold_bike:commit:reset-peer.reply': 'violated, completed',
    'hold_bike:commit:reset-peer.request': 'passed, completed',
    'charge:post-card-do-id:timeout.reply': 'passed, completed',
    'charge:fail.after.outage': 'passed, compensated',
    'charge:run-twice.before': 'passed, completed',
    'charge:overlap.before': 'passed, completed',
    'charge:worker-kill.after': 'passed, completed',
    'charge:worker-cutoff.after': 'passed, completed',
    'hold_bike:cancel.after': 'passed, compensated',
  });
  expect([exitCode, report.findings.map(({ id }) => id)]).toEqual([1, ['rental/once/hold_bike']]);
  expect(report.suites[0].notes.join()).toContain('thank is a local activity');
  expect(report.suites[0].invariants.notChecked.map(({ name }) => name)).toContain('no-leak');
});

const PYTHON = '.venv/bin/python worker.py';
const MISTAKES = {
  missing: [{ command: 'no-such-program' }, 'could not be run, as a program is missing'],
  exits: [{ command: 'echo Out of licences; exit 7' }, /ended with exit code 7[^]*Out of licences/],
  silent: [
    { command: 'sleep 1000', timeout: 1000 },
    'never polled for workflows in 1 s, and never connected',
  ],
  elsewhere: [{ command: PYTHON, taskQueue: 'rental' }, 'polls for workflows on "rentals", not on "rental"'],
};

test.concurrent.for(Object.entries(MISTAKES))(
  'a command that is %s gets exit code 2, and leaves no process',
  async ([name, [given, message]], { expect }) => {
    // It leaves a process behind in the background, as a start script may.
    const command = `sleep 1000 & echo $! > ${name}.pid; ${given.command}`;
    writeFileSync(
      join(folder, `${name}.ts`),
      `import suite from './rental.suite.ts';
      export default { ...suite, postgres: false, migrations: undefined, env: { DATABASE_URL: '' },
        workerCommand: ${JSON.stringify({ taskQueue: 'rentals', ...given, command })} };`,
    );
    const child = commandIn(folder).cli(['run', `${name}.ts`]);
    const seen = [];
    const watching = setInterval(async () => seen.push(...(await descendantsOf(child.pid))), 500);
    const { exitCode, all } = await child.then((result) => ({
      ...result,
      all: result.stdout + result.stderr,
    }));
    clearInterval(watching);

    expect(all).toMatch(message);
    expect(exitCode).toBe(2);
    const background = {
      pid: Number(readFileSync(join(folder, `${name}.pid`), 'utf8')),
      command: 'sleep 1000',
    };
    await expect.poll(() => survivorsOf([background, ...seen])).toEqual([]);
  },
);
