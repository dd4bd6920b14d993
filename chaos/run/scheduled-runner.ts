import { UsageError } from '../core/errors.js';
import type { Journal } from '../core/journal.js';
import { hasDeploy, type Plan } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { brokeNothing } from '../core/verdict.js';
import { isExclusive } from '../faults/kinds.js';
import { baselineOf, widen } from '../operations/baseline.js';
import { watchPace } from '../reports/time-left.js';
import type { BatchOptions, Feed, TrialRunner } from '../search/trial-runner.js';
import { readJournal, type EndedTrial } from '../store/run-folder.js';
import { needsOwnWorker, type Tried } from '../trial/run-trial.js';
import type { TrialContext } from '../trial/trial-context.js';
import type { Share } from './distributed/coordinator.js';
import type { FurtherPaths } from './event-paths/further-paths.js';
import { GuardedTrials } from './guarded-trials.js';
import type { RunState } from './run-state.js';
import type { Job } from './scheduler/batch-workflow.js';
import type { Concurrency } from './scheduler/job-queue.js';
import type { LocalScheduler } from './simulation/local-scheduler.js';

const ONE_AT_A_TIME: Concurrency = { shared: 1, alone: 1 };
/** If this many stay inconclusive on a quiet machine, load was not the cause. */
const MOST_IN_VAIN = 2;

function oneByOne<T>(all: T[]): () => T | undefined {
  let next = 0;
  return () => all[next++];
}

export interface RunnerOptions {
  share?: Share;
  paths?: FurtherPaths;
  /** Takes the place of Temporal, except for the plans that are to run one at a time or for real. */
  runPlan?: (plan: Plan, shared?: boolean) => Promise<Tried>;
  /** What `runPlan` runs its trials with. */
  guarded?: GuardedTrials;
}

/** Runs a suite's plans through the scheduler, and files each trial as it ends. */
export function scheduledRunner(
  run: Pick<RunState, 'folder' | 'progress' | 'ended' | 'time' | 'file' | 'fail' | 'trialFailed'> &
    Partial<Pick<RunState, 'atTimeOut'>>,
  scheduler: Pick<LocalScheduler, 'run' | 'concurrency'>,
  context: TrialContext,
  { share, paths, runPlan, guarded = new GuardedTrials() }: RunnerOptions = {},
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

  /** Resolves to nothing if the further event path that it was given has failed. */
  async function tryJob(job: Job, plan: Plan): Promise<EndedTrial | undefined> {
    if (job.elsewhere) return paths!.tryPlan(job);
    const startedAt = performance.now();
    const tried = await (runPlan && job.simulated
      ? runPlan(plan, job.shared)
      : guarded.run(context, plan, job.alone, job.shared ? 1 : undefined));
    if (job.exclusive) paths?.took(performance.now() - startedAt);
    return kept(tried);
  }

  async function schedule(
    draw: () => Job | undefined,
    running: Map<number, Plan>,
    { alone, real, stop }: BatchOptions,
    hear: (index: number, ended: EndedTrial) => void,
  ): Promise<void> {
    const stopped = (): boolean => run.ended || (stop?.() ?? false);
    const heard = (index: number, ended: EndedTrial): void => {
      try {
        if (!run.ended) hear(index, ended);
      } catch (cause) {
        // The search draws further plans as it hears of a trial, and may find that there are too many.
        run.fail(
          cause instanceof UsageError
            ? cause
            : new Error(`A trial could not be saved in ${folder.path}`, { cause }),
        );
      }
    };
    // Repeats are about this machine, and so are clean trials.
    if (share && !alone && !real) {
      const jobs: Job[] = [];
      for (let job; (job = draw());) jobs.push(job);
      const staysHere = ({ plan }: Job): boolean =>
        plan.faults.length === 0 || Boolean(plan.recorded) || hasDeploy(plan);
      const left = await share(
        jobs.filter((job) => !staysHere(job)),
        stopped,
        heard,
      );
      draw = oneByOne([...jobs.filter(staysHere), ...left]);
    }
    // Trials that waited for their turn at the data would still run after the search was told to stop.
    const concurrency =
      alone || context.data?.inTurn
        ? ONE_AT_A_TIME
        : { ...scheduler.concurrency, paths: real ? undefined : paths?.count };
    const returned: Job[] = [];
    const next = (): Job | undefined => (stopped() ? undefined : (returned.shift() ?? draw()));
    await scheduler.run(next, concurrency, async (job) => {
      if (stopped()) return false;
      // A copy, as one plan may run several times at once.
      const plan = { ...job.plan };
      running.set(job.index, plan);
      await tryJob(job, plan)
        .then((ended) => (ended ? heard(job.index, ended) : returned.push({ ...job, elsewhere: false })))
        .catch(run.trialFailed);
      running.delete(job.index);
      guarded.settle(plan);
      return !run.ended;
    });
    if (run.ended) throw new Error('The run is over');
  }

  async function drain(
    feed: Feed,
    options: BatchOptions,
    keep?: (index: number, trial: Trial) => void,
  ): Promise<void> {
    const { alone, sharedBy, reported, each } = options;
    const putOff = new Map<number, EndedTrial>();
    const running = new Map<number, Plan>();
    const retried = new Set<number>();
    let [drawn, violated, inVain] = [0, 0, 0];
    const isOwed = (index: number, { trial }: EndedTrial): boolean =>
      retried.has(index) || inVain >= MOST_IN_VAIN || trial.outcome === 'unfinished';
    const timeLeft = watchPace(feed.progress().done);

    function accept(index: number, { trial, ...files }: EndedTrial): void {
      trial.shared = sharedBy?.(trial.plan);
      const isReported = reported?.(trial, files.journal) ?? true;
      if (trial.plan.faults.length === 0) learn(trial, files.journal, isReported);
      if (isReported) {
        run.file(trial, files);
        announce(trial);
      }
      keep?.(index, trial);
      each?.(trial, files.journal);
      if (trial.verdict === 'violated' && !trial.shared) violated++;
      const { title, done, total, covers } = feed.progress();
      const left = timeLeft({ done, total, covers }, run.time.searchLeftMs);
      const counts = [`${done} of ${total}`, violated > 0 && `${violated} violated`, left];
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
      putOff.clear();
    }
    // A repeat adds nothing to the trial that it repeats.
    if (!reported || sharedBy) run.atTimeOut?.add(reportCutOff);

    function draw(): Job | undefined {
      const plan = feed.next();
      if (!plan) return undefined;
      const [alone, exclusive] = [needsOwnWorker(context, plan), isExclusive(plan)];
      const simulated = runPlan && !options.alone && !options.real && !hasDeploy(plan);
      return { index: drawn++, plan, alone, exclusive, simulated, shared: sharedBy?.(plan) !== undefined };
    }

    // Other plans may have waited for the verdict of one that was put off.
    for (let more = true; more;) {
      await schedule(draw, running, options, (index, ended) => {
        const isLoaded = !alone && feed.progress().total > 1 && !sharedBy?.(ended.trial.plan);
        if (ended.trial.verdict === 'inconclusive' && isLoaded) putOff.set(index, ended);
        else accept(index, ended);
      });

      // The run's own load may be what kept these from a verdict, so they go again once it has passed.
      const again = [...putOff].map(([index, { trial }]) => ({
        ...{ index, plan: trial.plan },
        ...{ alone: true, exclusive: true },
      }));
      const stop = (): boolean => inVain >= MOST_IN_VAIN || run.time.isOver;
      await schedule(oneByOne(again), running, { alone: true, stop }, (index, ended) => {
        retried.add(index);
        if (ended.trial.verdict === 'inconclusive') inVain++;
        if (ended.trial.verdict !== 'skipped') putOff.set(index, ended);
      });
      reportCutOff();
      more = again.length > 0;
    }
    run.atTimeOut?.delete(reportCutOff);
  }

  return {
    journal: (trial) => readJournal(folder.path, trial),
    drain: share ? undefined : drain,

    async run(title, plans, options = {}) {
      const trials: Trial[] = [];
      let done = 0;
      const feed = { next: oneByOne(plans), progress: () => ({ title, done, total: plans.length }) };
      await drain(feed, options, (index, trial) => {
        trials[index] = trial;
        done++;
      });
      return trials.filter(Boolean);
    },
  };
}
