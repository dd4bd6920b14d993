// A process that sets a suite up once more, with its own stores, services, worker and event path, and runs trials there.
import { createBirpc } from 'birpc';
import { deferred } from '../../core/wait.js';
import { Progress } from '../../reports/progress.js';
import { joinHarness } from '../../worker/fork-child.js';
import { requireCleanTrials } from '../distributed/join.js';
import { planTrier, type TryPlan } from '../distributed/runner.js';
import { loadSuite } from '../load-suite.js';
import { RunState } from '../run-state.js';
import { runSuites } from '../run.js';
import type { PathSide } from './path-process.js';

const ready = deferred<TryPlan>();
/** `ended` rejects with the reason. */
let life: { run: RunState; ended: Promise<never> } | undefined;

createBirpc<object, PathSide>(
  {
    async start(source, options, env) {
      for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
      Object.assign(process.env, env);
      const suite = await loadSuite(source, false);
      const run = new RunState([suite], options, new Progress());
      const work = runSuites(run, [suite], async (_, scheduler, environment) => {
        await requireCleanTrials(run, scheduler, environment);
        ready.resolve(planTrier(run, environment));
        await new Promise(() => {});
      });
      life = { run, ended: run.complete(work).then(({ error }) => Promise.reject(new Error(error))) };
      await Promise.race([ready.promise, life.ended]);
    },
    tryPlan: async (job) => Promise.race([(await ready.promise)(job), life!.ended]),
    async stop() {
      life?.run.fail(new Error('The run is over'));
      await life?.ended.catch(() => {});
    },
  },
  joinHarness(),
);
