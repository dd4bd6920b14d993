import { expect, test, vi } from 'vitest';
import { UsageError } from '../../dist/chaos/core/errors.js';
import { Recorder } from '../../dist/chaos/core/recorder.js';
import { GuardedTrials } from '../../dist/chaos/run/guarded-trials.js';
import { scheduledRunner } from '../../dist/chaos/run/scheduled-runner.js';
import { LocalScheduler } from '../../dist/chaos/run/simulation/local-scheduler.js';
import { RunningSuite } from '../../dist/chaos/suite/running-suite.js';
import { at } from '../support/journals.ts';

const planOn = (activity) => ({ input: 'one', faults: [{ kind: 'fail', at: at(activity), side: 'before' }] });
const PLAN = planOn('pay');
const ended = (plan, verdict = 'passed', more = {}) => ({
  trial: { plan, verdict, violations: [], outcome: 'completed', ...more },
  execution: {},
});
const broken = () => Promise.reject(new Error('socket hang up'));

function contextOn(name = 'temporal') {
  const close = vi.fn();
  return {
    close,
    fail: vi.fn(),
    suite: { name: 'shop', definition: {}, world: { client: { options: {} } } },
    engine: { name, withWorker: (_, work) => work({}), saga: () => ({ close }) },
    network: { check: vi.fn() },
    timings: {},
    baselines: new Map(),
  };
}

/** Stands in for `runTrial`, with a saga that does `work`. */
const trialThat = (work) => (context, plan) =>
  context.engine.withWorker(false, async (worker) => {
    const live = {
      ...{ id: 't1', recorder: new Recorder(), attempts: [], finish() {} },
      options: { ...context, plan, worker },
      schedule: { holds: { releaseAll() {} } },
    };
    live.saga = { ...context.engine.saga('t1', worker, live), clock: { timersPassed: 0 } };
    return (await work(live)) ?? ended(plan);
  });

test('a trial that ends in an error is cleared away and tried again', async () => {
  const context = contextOn();
  const guarded = new GuardedTrials(trialThat(vi.fn().mockImplementationOnce(broken)));
  expect((await guarded.run(context, PLAN, false)).trial.verdict).toBe('passed');
  expect(context.close).toHaveBeenCalledOnce();
});

test.each([
  ['is thrown', broken],
  ["comes of a fault's own work", ({ options }) => options.fail(new Error('socket hang up'))],
])('an error that %s each time makes the trial inconclusive', async (_, work) => {
  const context = contextOn();
  expect((await new GuardedTrials(trialThat(work)).run(context, PLAN, false)).trial).toMatchObject({
    id: 'shop/one/pay:fail.before',
    verdict: 'inconclusive',
    reason: 'it could not be run: socket hang up',
  });
  expect(context.fail).not.toHaveBeenCalled();
});

test('errors end the run only once they come in plan after plan', async () => {
  const guarded = new GuardedTrials(
    trialThat(({ options }) => (options.plan === PLAN ? broken() : undefined)),
  );
  const run = (plan) => guarded.run(contextOn(), plan, false);
  for (const plan of [PLAN, PLAN, planOn('ship'), PLAN, PLAN, PLAN, PLAN]) await run(plan);
  await expect(run(PLAN)).rejects.toThrow('socket hang up');
});

test('a mistake in the suite, a dead Toxiproxy and an error with no fault end it at once', async () => {
  const run = (work, context, plan) => new GuardedTrials(trialThat(work)).run(context, plan, false);
  const dead = { ...contextOn(), network: { check: () => Promise.reject(new Error('no Toxiproxy')) } };
  await expect(run(() => Promise.reject(new UsageError('typo')), contextOn(), PLAN)).rejects.toThrow('typo');
  await expect(run(broken, dead, PLAN)).rejects.toThrow('no Toxiproxy');
  await expect(run(broken, contextOn(), { input: 'one', faults: [] })).rejects.toThrow('socket hang up');
});

function runnerWith(options, time = {}) {
  const filed = [];
  const run = {
    ...{ time, atTimeOut: new Set(), progress: { show() {}, say() {} } },
    folder: { keep: (_, { journal }) => ({ journal }) },
    file: ({ verdict, reason }) => filed.push([verdict, reason]),
  };
  const scheduler = new LocalScheduler({ shared: 8 }, 8, { trialEnded() {} });
  return { filed, run, runner: scheduledRunner(run, scheduler, contextOn(), options) };
}

test('when time runs out, the trials that look stuck or await confirming are reported, and no others', async () => {
  const guarded = new GuardedTrials(
    trialThat((live) => {
      const { plan, engine } = live.options;
      const { activity } = plan.faults[0].at;
      if (engine.name === 'simulated')
        return activity === 'seen'
          ? ended(plan, 'violated', { violations: [{ title: 'paid twice' }] })
          : undefined;
      if (activity === 'silent') live.recorder = { entries: [], quietMs: 9000 };
      return new Promise(() => {});
    }),
  );
  const runPlan = (plan) =>
    guarded.run(contextOn('simulated'), plan, false).then(() => guarded.run(contextOn(), plan, false));
  const { filed, run, runner } = runnerWith({ guarded, runPlan });
  void runner.run('single faults', ['lively', 'silent', 'seen'].map(planOn));
  await new Promise(setImmediate);
  for (const file of run.atTimeOut) file();
  expect(filed).toEqual([
    ['inconclusive', '--max-time ran out, and nothing happened for 9 s'],
    ['inconclusive', '--max-time ran out, and Temporal had yet to confirm "paid twice"'],
  ]);
});

test('a trial that never came to rest is reported, even with no time to try it again', async () => {
  const runPlan = async (plan) => {
    const outcome = plan.faults[0].at.activity;
    return ended(plan, 'inconclusive', { outcome, reason: outcome });
  };
  const { filed, runner } = runnerWith({ runPlan }, { isOver: true });
  await runner.run('single faults', ['completed', 'unfinished'].map(planOn));
  expect(filed).toEqual([['inconclusive', 'unfinished']]);
});

const suiteWith = (effects, steps) =>
  new RunningSuite({ source: 'shop.ts', definition: { effects, steps } }, {});
const ROWS = [{ step: 'pay', type: 'done' }];

test('a reading of effects that fails is tried again, though not for ever', async () => {
  const once = vi.fn(() => ROWS).mockImplementationOnce(broken);
  expect(await suiteWith(once, { pay: null }).effects('t1')).toEqual(ROWS);
  await expect(suiteWith(broken).effects('t1')).rejects.toThrow('shop.ts: effects failed');
});

test('a row of effects may name any activity of the worker, and nothing else', async () => {
  const [listed, misspelt] = [suiteWith(() => ROWS), suiteWith(() => ROWS)];
  listed.requireActivities(['pay', 'ship']);
  misspelt.requireActivities(['repay', 'ship']);
  expect(await listed.effects('t1')).toEqual(ROWS);
  await expect(misspelt.effects('t1')).rejects.toThrow('"pay", which is no activity. Did you mean "repay"?');
});
