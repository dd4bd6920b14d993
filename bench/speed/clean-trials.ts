// Prints how many fault-free trials of the order saga the harness runs, judges and saves in a second.
import { Progress } from '../../chaos/reports/progress.js';
import { loadSuite } from '../../chaos/run/load-suite.js';
import { RunState } from '../../chaos/run/run-state.js';
import { runSuites, type SuiteWork } from '../../chaos/run/run.js';
import { scheduledRunner } from '../../chaos/run/scheduled-runner.js';
import { AT_ONCE, rateOf } from './rate.js';

const [count, output] = process.argv.slice(2);

const cleanTrials: SuiteWork = async (run, scheduler, environment) => {
  const rate = await rateOf(Number(count), async (length) => {
    const plans = Array.from({ length }, () => ({ input: 'success', faults: [] }));
    const trials = await scheduledRunner(run, scheduler, environment).run('clean trials', plans);
    if (trials.some(({ verdict }) => verdict !== 'passed')) throw new Error('A clean trial did not pass');
  });
  console.log(rate);
};

// As a list, it needs no fault to have been tried.
const options = { seed: 1, concurrency: AT_ONCE, list: true, output };
const suites = [await loadSuite('order')];
const run = new RunState(suites, options, new Progress());
const { exitCode, error = '' } = await run.complete(runSuites(run, suites, cleanTrials));
console.error(error);
process.exit(exitCode);
