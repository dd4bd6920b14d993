import { plural } from '../../core/printable.js';
import type { SuiteCoverage } from '../../core/report.js';
import type { Trial } from '../../core/trial.js';
import { unsupportedSdk } from '../../engines/simulated/simulated-engine.js';
import type { BatchOptions, TrialRunner } from '../../search/trial-runner.js';
import type { LoadedSuite } from '../../suite/read-suite.js';
import type { SuiteEnvironment } from '../environment.js';
import { GuardedTrials } from '../guarded-trials.js';
import type { RunOptions } from '../options.js';
import type { RunState } from '../run-state.js';
import { scheduledRunner, type RunnerOptions } from '../scheduled-runner.js';
import type { Concurrency } from '../scheduler/job-queue.js';
import { searchSuite } from '../search-suite.js';
import { Capacity } from './capacity.js';
import { CheckedSimulator } from './checked-simulator.js';
import { LocalScheduler } from './local-scheduler.js';

/** Unless the user has said how many trials may run at once. */
const MOST_AT_ONCE = 256;
const MOST_REASONS = 3;

/** Gives the other processes that can take trials. */
export type OtherRunners = (checked?: CheckedSimulator) => Promise<Pick<RunnerOptions, 'share' | 'paths'>>;

class GaveUp extends Error {}

const notUsed = (reason: string): string =>
  `The simulator was not used, as ${reason}. All trials ran on Temporal.`;

/** `note` says why not, if the simulator was asked for. */
export function chooseEngine(
  options: RunOptions,
  { definition }: LoadedSuite,
): { simulated: boolean; note?: string } {
  const searches = !(options.replay ?? options.pinned ?? options.list ?? options.experiments);
  if ((options.engine ?? definition.engine) !== 'simulated' || !searches) return { simulated: false };
  if (definition.workerCommand) return { simulated: false, note: notUsed('the suite gives a workerCommand') };
  const reason = options.realWaits ? '--real-waits was given' : unsupportedSdk();
  return reason ? { simulated: false, note: notUsed(reason) } : { simulated: true };
}

function notesOn({ compared, declined }: CheckedSimulator): string[] {
  const reasons = [...declined].sort(([, a], [, b]) => b - a).slice(0, MOST_REASONS);
  return [
    `Both engines ran ${plural(compared, 'plan')}, and agreed on what ran, the outcome and the effects.`,
    ...reasons.map(
      ([reason, count]) => `The simulator left ${plural(count, 'trial')} to Temporal: ${reason}.`,
    ),
  ];
}

/** Resolves to `false` if Temporal has contradicted the simulator. The suite is then yet to be searched. */
export async function simulatedSearch(
  run: RunState,
  concurrency: Concurrency,
  environment: SuiteEnvironment,
  coverage: SuiteCoverage,
  others: OtherRunners,
): Promise<boolean> {
  const { report, options } = run;
  const { suite } = environment;
  const simulator = environment.simulator!;
  const notes = [...coverage.notes];
  let gaveUp = false;

  function giveUp(reason: string): void {
    gaveUp = true;
    const stands = (trial: Trial): boolean => trial.suite !== suite.name || trial.engine !== 'simulated';
    report.trials = report.trials.filter(stands);
    report.skipped = report.skipped.filter(stands);
    report.findings = report.findings.filter((finding) => finding.suite !== suite.name);
    const note = `The simulator's verdicts were set aside, and the suite was searched on Temporal. The reason: ${reason}.`;
    Object.assign(coverage, { levels: [], notes: [...notes, note] });
    run.progress.say(`${suite.name}: ${note}`);
  }

  const guarded = new GuardedTrials();
  const checked = new CheckedSimulator(environment, simulator, {
    seed: options.seed,
    concurrency: concurrency.shared,
    guarded,
    giveUp,
  });
  run.noteAtEnd(coverage, () => (gaveUp ? [] : notesOn(checked)));
  const most = options.fixedConcurrency ? concurrency.shared : MOST_AT_ONCE;
  const scheduler = new LocalScheduler(concurrency, most, new Capacity(() => simulator.ping()));
  const inner = scheduledRunner(run, scheduler, environment, {
    ...(await others(checked)),
    runPlan: (plan, shared) => checked.run(plan, shared),
    guarded,
  });
  async function unlessGivenUp<T>(
    work: (options: BatchOptions) => Promise<T>,
    given?: BatchOptions,
  ): Promise<T> {
    const result = await work({ ...given, stop: () => gaveUp || (given?.stop?.() ?? false) });
    if (gaveUp) throw new GaveUp();
    return result;
  }
  const runner: TrialRunner = {
    ...inner,
    run: (title, plans, given) => unlessGivenUp((options) => inner.run(title, plans, options), given),
    drain: inner.drain && ((feed, given) => unlessGivenUp((options) => inner.drain!(feed, options), given)),
  };

  try {
    await searchSuite(run, environment, runner, coverage);
    const refuted = report.findings.find(
      (finding) =>
        finding.reproduced?.times === 0 &&
        report.trials.some(({ id, engine }) => id === finding.trial && engine === 'simulated'),
    );
    if (refuted) giveUp(`${refuted.trial} broke ${refuted.invariant} in the simulator, but not on Temporal`);
  } catch (error) {
    if (!(error instanceof GaveUp)) throw error;
  }
  return !gaveUp;
}
