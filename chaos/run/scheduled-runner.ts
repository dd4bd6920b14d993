import type { Journal } from '../core/journal.js';
import type { Plan } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { brokeNothing } from '../core/verdict.js';
import { isExclusive } from '../faults/kinds.js';
import { baselineOf, widen } from '../operations/baseline.js';
import { timeLeft } from '../reports/progress.js';
import type { TrialRunner } from '../search/trial-runner.js';
import { readJournal, type EndedTrial } from '../store/run-folder.js';
import { needsOwnWorker, type Tried } from '../trial/run-trial.js';
import type { TrialContext } from '../trial/trial-context.js';
import type { Share } from './distributed/coordinator.js';
import { GuardedTrials } from './guarded-trials.js';
import type { RunState } from './run-state.js';
import type { Job } from './scheduler/batch-workflow.js';
import type { Concurrency, TrialScheduler } from './scheduler/trial-scheduler.js';

const ONE_AT_A_TIME: Concurrency = { shared: 1, alone: 1 };
/** If this many stay inconclusive on a quiet machine, load was not the cause. */
const MOST_IN_VAIN = 2;

export interface RunnerOptions {
  share?: Share;
  /** Takes the place of Temporal, except for the plans that are to run one at a time. */
  runPlan?: (plan: Plan) => Promise<Tried>;
  /** What `runPlan` runs its trials with. */
  guarded?: GuardedTrials;
}

/** Runs a suite's plans through the scheduler, and files each trial as it ends. */
export function scheduledRunner(
  run: Pick<RunState, 'folder' | 'progress' | 'ended' | 'time' | 'file' | 'fail' | 'trialFailed'> &
    Partial<Pick<RunState, 'atTimeOut'>>,
  scheduler: Pick<TrialScheduler, 'run' | 'concurrency'>,
  context: TrialContext,
  { share, runPlan, guarded = new GuardedTrials() }: RunnerOptions = {},
): TrialRunner {
  const { folder } = run;
  const announced = new Set<string>();

  /** A search can take minutes, and its first findings need not wait for its end. */
  function announce({ violations }: Trial): void {
    const first = violations.find(({ followsFrom }) => !followsFrom);
    if (!first || announced.has(`${first.invariant}/${first.cause}`)) return;
    announced.add(`${first.invariant}/${first.cause}`);
    run.progress.say(`${context.suite.name}: seen in a trial: ${first.title}`);
  }

  /** The clean trial that is reported is the baseline. Each of the others shows what may vary. */
  function learn(trial: Trial, journal: Journal, isReported: boolean): void {
    const [known, own] = [context.baselines.get(trial.plan.input), baselineOf(journal)];
    if (isReported)
      context.baselines.set(
        trial.plan.input,
        known && known.outcome !== 'unfinished' ? widen(own, known) : own,
      );
    else if (known && brokeNothing(trial)) context.baselines.set(trial.plan.input, widen(known, own));
  }

  const kept = ({ trial, execution }: Tried): EndedTrial => ({ trial, ...folder.keep(trial, execution) });

  async function schedule(
    jobs: Job[],
    running: Map<number, Plan>,
    concurrency: Concurrency,
    stop: (() => boolean) | undefined,
    hear: (index: number, ended: EndedTrial) => void,
  ): Promise<void> {
    const stopped = (): boolean => run.ended || (stop?.() ?? false);
    const heard = (index: number, ended: EndedTrial): void => {
      try {
        if (!run.ended) hear(index, ended);
      } catch (cause) {
        run.fail(new Error(`A trial could not be saved in ${folder.path}`, { cause }));
      }
    };
    // Clean trials are about this machine, and so is running alone.
    const shareable =
      share &&
      concurrency !== ONE_AT_A_TIME &&
      jobs.every(({ plan }) => plan.faults.length > 0 && !plan.recorded);
    const own = shareable ? await share(jobs, stopped, heard) : jobs;
    await scheduler.run(own, concurrency, async ({ index, plan: given, alone }) => {
      if (stopped()) return false;
      // A copy, as one plan may run several times at once.
      const plan = { ...given };
      running.set(index, plan);
      await (runPlan && concurrency !== ONE_AT_A_TIME ? runPlan(plan) : guarded.run(context, plan, alone))
        .then((tried) => heard(index, kept(tried)))
        .catch(run.trialFailed);
      running.delete(index);
      guarded.settle(plan);
      return !run.ended;
    });
    if (run.ended) throw new Error('The run is over');
  }

  return {
    journal: (trial) => readJournal(folder.path, trial),

    async run(title, plans, { alone = false, stop, reported, each } = {}) {
      const trials: Trial[] = [];
      const putOff = new Map<number, EndedTrial>();
      const running = new Map<number, Plan>();
      const retried = new Set<number>();
      let [done, violated, inVain] = [0, 0, 0];
      const isOwed = (index: number, { trial }: EndedTrial): boolean =>
        retried.has(index) || inVain >= MOST_IN_VAIN || trial.outcome === 'unfinished';
      const startedAt = performance.now();

      function accept(index: number, { trial, ...files }: EndedTrial): void {
        const isReported = reported?.(trial, files.journal) ?? true;
        if (trial.plan.faults.length === 0) learn(trial, files.journal, isReported);
        if (isReported) {
          run.file(trial, files);
          announce(trial);
        }
        trials[index] = trial;
        each?.(trial, files.journal);
        if (trial.verdict === 'violated') violated++;
        const left = timeLeft(++done, plans.length, performance.now() - startedAt, run.time.searchLeftMs);
        const counts = [`${done} of ${plans.length}`, violated > 0 && `${violated} violated`, left];
        // The title comes last, as a narrow terminal cuts the line.
        run.progress.show(`${context.suite.name}: ${counts.filter(Boolean).join(', ')} (${title})`);
      }

      /** A plan that is cut off counts as not run, unless its saga may be one that never ends. */
      function reportCutOff(): void {
        for (const [index, plan] of running) {
          const tried = guarded.cutOff(plan);
          if (tried) putOff.set(index, kept(tried));
        }
        for (const [index, ended] of putOff) if (isOwed(index, ended)) accept(index, ended);
      }
      // A repeat adds nothing to the trial that it repeats.
      if (!reported) run.atTimeOut?.add(reportCutOff);

      const jobs = plans.map((plan, index) => ({
        index,
        plan,
        alone: needsOwnWorker(context, plan),
        exclusive: isExclusive(plan),
      }));
      // Trials that waited for their turn at the data would still run after the search was told to stop.
      const concurrency = context.data?.inTurn ? { shared: 1, alone: 1 } : scheduler.concurrency;
      await schedule(jobs, running, alone ? ONE_AT_A_TIME : concurrency, stop, (index, ended) => {
        if (ended.trial.verdict === 'inconclusive' && !alone && plans.length > 1) putOff.set(index, ended);
        else accept(index, ended);
      });

      // The run's own load may be what kept these from a verdict, so they go again once it has passed.
      const again = jobs.flatMap((job) => (putOff.has(job.index) ? { ...job, alone: true } : []));
      await schedule(
        again,
        running,
        ONE_AT_A_TIME,
        () => inVain >= MOST_IN_VAIN || run.time.isOver,
        (index, ended) => {
          retried.add(index);
          if (ended.trial.verdict === 'inconclusive') inVain++;
          if (ended.trial.verdict !== 'skipped') putOff.set(index, ended);
        },
      );
      run.atTimeOut?.delete(reportCutOff);
      reportCutOff();
      return trials.filter(Boolean);
    },
  };
}
