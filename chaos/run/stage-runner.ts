import { baselineOf } from '../explore/clean-trials.js';
import type { Runner } from '../explore/runner.js';
import { explain, UsageError } from '../errors.js';
import { needsOwnWorker, runTrial } from '../trial/run-trial.js';
import type { Trial } from '../trial/run-trial.js';
import type { Stage } from '../trial/stage.js';
import { readJournal } from './run-folder.js';
import type { Run } from './run.js';

/** Runs a suite's plans through the conductor, and files each trial as it ends. */
export function stageRunner(run: Run, stage: Stage): Runner {
  const { folder, report } = run;

  function file(trial: Trial): void {
    // Only a clean trial is ever run again, and then the later one counts.
    const earlier =
      trial.plan.faults.length === 0 ? report.trials.findIndex(({ id }) => id === trial.id) : -1;
    if (earlier >= 0) report.trials.splice(earlier, 1);
    (trial.verdict === 'skipped' ? report.skipped : report.trials).push(trial);
  }

  return {
    journal: (trial) => readJournal(folder.path, trial),

    async run(title, plans, { alone = false, stop, unreported, each } = {}) {
      const trials: Trial[] = [];
      let done = 0;
      let violated = 0;
      const jobs = plans.map((plan, index) => ({ index, plan, alone: alone || needsOwnWorker(stage, plan) }));

      await run.conductor!.run(jobs, alone ? { shared: 1, alone: 1 } : run.pace, async ({ index, plan }) => {
        if (run.ended || stop?.()) return false;
        try {
          const { trial, execution } = await runTrial(stage, plan, alone);
          if (run.ended) return false;
          if (!unreported) {
            folder.save(trial, execution);
            file(trial);
            if (plan.faults.length === 0) stage.baselines.set(plan.input, baselineOf(execution.journal));
          }
          trials[index] = trial;
          each?.(trial, execution.journal);
          if (trial.verdict === 'violated') violated++;
          const red = violated > 0 ? `, ${violated} violated` : '';
          run.progress.show(`${stage.suite.name}: ${title}: ${++done} of ${plans.length}${red}`);
          return true;
        } catch (error) {
          run.fail(
            error instanceof UsageError
              ? error
              : new Error(`A trial could not be run: ${explain(error)}`, { cause: error }),
          );
          return false;
        }
      });
      if (run.ended) throw new Error('The run is over');
      return trials.filter(Boolean);
    },
  };
}
