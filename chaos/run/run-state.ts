import { commandsFor } from '../core/commands.js';
import { explain, UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { addTrial, type Report } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { deferred } from '../core/wait.js';
import { invariantsFor } from '../invariants/invariants.js';
import { htmlReport } from '../reports/html/page.js';
import type { Progress } from '../reports/progress.js';
import { readKnown, type Known } from '../store/known-file.js';
import { RunFolder, type TrialFiles } from '../store/run-folder.js';
import { pruneRuns } from '../store/runs.js';
import { versions } from '../store/versions.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import { hasUnaccepted } from './accept.js';
import { CleanUps } from './clean-ups.js';
import { compareWithSaved, conclude } from './conclude.js';
import { checkCounter, emptyCoverage } from './coverage.js';
import { namedPlans } from './named-plans.js';
import type { RunOptions } from './options.js';

/** One invocation's report and folder, and whether it goes on. */
export class RunState {
  readonly known: Known;
  readonly folder: RunFolder;
  readonly report: Report;
  /** The answer to `--list`. */
  readonly listed: string[] = [];
  readonly host: Host;
  ended = false;

  private readonly startedAt = performance.now();
  private readonly countChecks = new Map<string, ReturnType<typeof checkCounter>>();
  private readonly failure = deferred<unknown>();
  readonly cleanUps: CleanUps;

  constructor(
    suites: LoadedSuite[],
    readonly options: RunOptions,
    readonly progress: Progress,
  ) {
    this.known = readKnown(options.known);
    for (const suite of suites) namedPlans(options.replay ?? this.known.pinned, suite);
    this.folder = new RunFolder(options.output, options.replay !== undefined);
    if (options.output === undefined) pruneRuns(options.replay !== undefined);
    this.cleanUps = new CleanUps((line) => this.folder.log(line));

    this.host = {
      logFolder: this.folder.logs,
      onClose: this.cleanUps.add,
      secret: this.folder.secrets.add,
      fail: this.fail,
      say: (text) => progress.say(text),
    };
    const { seed, shard, realWaits, replay } = options;
    this.report = {
      formatVersion: 1,
      exitCode: 3,
      versions: versions(),
      startedAt: new Date().toISOString(),
      durationMs: 0,
      seed,
      shard,
      realWaits,
      suites: suites.map(emptyCoverage),
      trials: [],
      skipped: [],
      findings: [],
      experiments: [],
      replayed: replay && [],
    };
    for (const [index, { name, definition }] of suites.entries())
      this.countChecks.set(name, checkCounter(this.report.suites[index]!, invariantsFor(definition)));
    this.folder.begin(this.report);
  }

  /** Ends the run early. Only the first cause counts. */
  readonly fail = (error: unknown): void => {
    if (!this.ended)
      this.folder.log(`The run ended early: ${error instanceof Error ? error.stack : String(error)}`);
    this.ended = true;
    this.failure.resolve(error);
  };

  readonly trialFailed = (cause: unknown): void =>
    this.fail(cause instanceof UsageError ? cause : new Error('A trial could not be run', { cause }));

  /** Waits for `work` or for a failure, and completes the report. Never rejects: whatever went wrong is in there. */
  async complete(work: Promise<void>): Promise<Report> {
    const error = await Promise.race([this.failure.promise, work.catch(this.fail)]);
    this.ended = true;

    const { report, known, options, folder } = this;
    report.durationMs = Math.round(performance.now() - this.startedAt);
    const cut = report.suites.some(({ levels }) => levels.some(({ notRun }) => notRun > 0));
    if (cut && error === undefined && options.maxTrials) {
      report.stoppedBy ??= '--max-trials';
    }
    const { list, experiments, replay, join, output } = options;
    const cleanOnly = Boolean(list ?? experiments ?? replay ?? join);
    report.replayed = replay && compareWithSaved(report, replay);
    conclude(report, { known, error, cleanOnly, commands: commandsFor(output) });

    const write = (work: () => void): void => {
      try {
        work();
      } catch (cause) {
        report.error ??= explain(new Error(`The run could not be saved in ${folder.path}`, { cause }));
        report.exitCode ||= 3;
      }
    };
    write(() => folder.writeReport(report, htmlReport));
    await this.cleanUps.run();
    write(() => folder.maskTheRest());
    return folder.secrets.masked(report);
  }

  /** Saves a trial, and adds it to the report. */
  file(trial: Trial, kept: TrialFiles): void {
    trial.endedMs = Math.round(performance.now() - this.startedAt);
    this.folder.save(trial, kept);
    addTrial(this.report, trial);
    this.countChecks.get(trial.suite)!(trial, kept.journal);
  }

  trialsLeft(): number {
    return (this.options.maxTrials ?? Infinity) - this.report.trials.length;
  }

  shouldStop(): boolean {
    const { maxTime = Infinity, bail } = this.options;
    if (performance.now() - this.startedAt > maxTime * 1000) this.report.stoppedBy ??= '--max-time';
    if (bail && hasUnaccepted(this.known, this.report.trials)) this.report.stoppedBy ??= '--bail';
    return this.report.stoppedBy !== undefined;
  }
}
