import { baselineOf } from '../explore/clean-trials.js';
import type { Runner } from '../explore/runner.js';
import { UsageError } from '../errors.js';
import { isExclusive } from '../faults/kinds.js';
import type { Job } from '../trial/batch-workflow.js';
import type { Pace } from '../trial/conductor.js';
import type { Execution } from '../trial/run-once.js';
import { needsOwnWorker, runTrial } from '../trial/run-trial.js';
import type { Trial, Tried } from '../trial/run-trial.js';
import type { Stage } from '../trial/stage.js';
import { readJournal } from './run-folder.js';
import type { Run } from './run.js';

const ONE_AT_A_TIME: Pace = { shared: 1, alone: 1 };
/** If this many stay inconclusive on a quiet machine, load was not the cause. */
const MOST_IN_VAIN = 2;

/** Runs a suite's plans through the conductor, and files each trial as it ends. */
export function stageRunner(run: Run, stage: Stage): Runner {
  const { folder } = run;

  async function conduct(
    jobs: Job[],
    pace: Pace,
    stop: (() => boolean) | undefined,
    hear: (index: number, tried: Tried) => void,
  ): Promise<void> {
    await run.conductor!.run(jobs, pace, async ({ index, plan, alone }) => {
      if (run.ended || stop?.()) return false;
      try {
        const tried = await runTrial(stage, plan, alone);
        if (!run.ended) hear(index, tried);
      } catch (cause) {
        run.fail(cause instanceof UsageError ? cause : new Error('A trial could not be run', { cause }));
      }
      return !run.ended;
    });
    if (run.ended) throw new Error('The run is over');
  }

  function file(trial: Trial, execution: Execution): void {
    if (trial.plan.faults.length === 0) stage.baselines.set(trial.plan.input, baselineOf(execution.journal));
    run.file(trial, execution);
  }

  return {
    journal: (trial) => readJournal(folder.path, trial),

    async run(title, plans, { alone = false, stop, unreported, each } = {}) {
      const trials: Trial[] = [];
      const putOff = new Map<number, Tried>();
      let [done, violated] = [0, 0];

      function accept(index: number, { trial, execution }: Tried): void {
        if (!unreported) file(trial, execution);
        trials[index] = trial;
        each?.(trial, execution.journal);
        if (trial.verdict === 'violated') violated++;
        const red = violated > 0 ? `, ${violated} violated` : '';
        run.progress.show(`${stage.suite.name}: ${title}: ${++done} of ${plans.length}${red}`);
      }

      const jobs = plans.map((plan, index) => ({
        index,
        plan,
        alone: needsOwnWorker(stage, plan),
        exclusive: isExclusive(plan),
      }));
      await conduct(jobs, alone ? ONE_AT_A_TIME : run.pace, stop, (index, tried) => {
        if (tried.trial.verdict === 'inconclusive' && !alone && plans.length > 1) putOff.set(index, tried);
        else accept(index, tried);
      });

      // The run's own load may be what kept these from a verdict, so they go again once it has passed.
      let inVain = 0;
      const again = jobs.flatMap((job) => (putOff.has(job.index) ? { ...job, alone: true } : []));
      await conduct(
        again,
        ONE_AT_A_TIME,
        () => inVain >= MOST_IN_VAIN,
        (index, tried) => {
          if (tried.trial.verdict === 'inconclusive') inVain++;
          if (tried.trial.verdict !== 'skipped') putOff.set(index, tried);
        },
      );
      for (const [index, tried] of putOff) accept(index, tried);
      return trials.filter(Boolean);
    },
  };
}
