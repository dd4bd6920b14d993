import { expect, test, vi } from 'vitest';
import { FurtherPaths } from '../../dist/chaos/run/event-paths/further-paths.js';
import { runsTwice } from '../../dist/chaos/run/event-paths/paths-for.js';
import { scheduledRunner } from '../../dist/chaos/run/scheduled-runner.js';
import { LocalScheduler } from '../../dist/chaos/run/simulation/local-scheduler.js';

const GB = 2 ** 30;

test.each([
  ['none before a trial has been timed', [], 50, 64, 0],
  ['none for quick trials', [800], 20, 64, 0],
  ['one for each half minute of waiting', [10_000, 20_000], 5, 64, 2],
  ['none for a suite that takes long to start', [10_000, 20_000], 5, 64, 0, 10_000],
  ['one for each eight starts of such a suite', [10_000, 20_000], 12, 64, 2, 10_000],
  ['one for 90 s, however long its start took', [20_000], 5, 64, 1, 600_000],
  ['no more than there are trials', [300_000], 1, 64, 1],
  ['three at most', [60_000], 50, 64, 3],
  ['only as many as fit into memory', [60_000], 50, 3, 1],
])('further paths: %s', (_, times, waiting, freeGb, expected, startMs = 1000) => {
  const start = vi.fn(() => new Promise(() => {}));
  const paths = new FurtherPaths(start, startMs, () => freeGb * GB);
  for (const ms of times) paths.took(ms);
  expect([paths.count(waiting), start.mock.calls.length]).toEqual([expected, expected]);
});

test('a trial whose further path dies runs on the first, and that path gets no other', async () => {
  const tryPlan = vi.fn(() => Promise.reject(new Error('it died')));
  const paths = new FurtherPaths(
    async () => ({ tryPlan }),
    1000,
    () => 3 * GB,
  );
  paths.took(60_000);

  const fail = vi.fn();
  const run = {
    folder: { keep: () => ({}) },
    progress: { show() {} },
    time: {},
    file() {},
    fail,
    trialFailed: fail,
  };
  const context = { suite: { world: {} }, timings: {}, engine: {} };
  const runPlan = async (plan) => ({ trial: { plan, verdict: 'passed', violations: [] } });
  const scheduler = new LocalScheduler({ shared: 8 }, 8, { trialEnded() {} });
  const plans = ['a', 'b', 'c'].map((input) => ({ input, faults: [{ kind: 'relay-kill', at: {} }] }));
  const trials = await scheduledRunner(run, scheduler, context, { paths, runPlan }).run('kills', plans);
  expect([trials.map(({ plan }) => plan), tryPlan.mock.calls.length, fail.mock.calls]).toEqual([
    plans,
    1,
    [],
  ]);
  expect(paths.notes).toEqual([expect.stringContaining('it died')]);
});

test.each([
  ['names only what the run has started', {}, { config: { url: 'http://127.0.0.1:4001' } }, true],
  ['has its outbox elsewhere', { postgres: false }, {}, false],
  [
    'names a server that was running already',
    {},
    { env: { OUTBOX: 'postgres://localhost:5432/app' } },
    false,
  ],
  ['names another host', { hosts: ['broker.internal'] }, {}, false],
  ['names all of this machine', { hosts: ['localhost'] }, {}, false],
  ['has a web server on a fixed port', { webServer: { command: 'shop', port: 4001 } }, {}, false],
  ['builds its code', { prepare: 'npm run build' }, {}, false],
])('whether a suite that %s may be set up twice', (_, suite, world, expected) => {
  expect(runsTwice({ postgres: true, ...suite }, { env: {}, ...world }, ['localhost:4001'])).toBe(expected);
});
