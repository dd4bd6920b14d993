// Prints how many fault-free trials of the order saga the harness runs, judges and saves in a second.
import { Progress } from '../../chaos/reports/progress.js';
import { Run } from '../../chaos/run/run.js';
import { scheduledRunner } from '../../chaos/run/scheduled-runner.js';
import { loadSuite } from '../../chaos/suite/load-suite.js';
import type { Stage } from '../../chaos/run/environment.js';
import { AT_ONCE, rateOf } from './rate.js';

const [count, output] = process.argv.slice(2);

class CleanTrials extends Run {
  protected override async search(stage: Stage): Promise<void> {
    const rate = await rateOf(Number(count), async (length) => {
      const plans = Array.from({ length }, () => ({ input: 'success', faults: [] }));
      const trials = await scheduledRunner(this, stage).run('clean trials', plans);
      if (trials.some(({ verdict }) => verdict !== 'passed')) throw new Error('A clean trial did not pass');
    });
    console.log(rate);
  }
}

// As a list, it needs no fault to have been tried.
const options = { seed: 1, concurrency: AT_ONCE, list: true, output };
const { exitCode, error = '' } = await new CleanTrials(
  [await loadSuite('order')],
  options,
  new Progress(),
).execute();
console.error(error);
process.exit(exitCode);
