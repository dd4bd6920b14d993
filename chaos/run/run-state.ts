import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { explain, UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { addTrial, type Report, type SuiteCoverage } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { deferred } from '../core/wait.js';
import type { WorkflowCode } from '../engines/temporal/workflow-sources.js';
import { invariantsFor } from '../invariants/invariants.js';
import { htmlReport } from '../reports/html/page.js';
import type { Progress } from '../reports/progress.js';
import { diskIsFull } from '../store/disk-space.js';
import { readKnown, type Known } from '../store/known-file.js';
import { RawFolder } from '../store/raw-folder.js';
import { pathInRepository } from '../store/repository.js';
import { readJournal, RunFolder, type TrialFiles } from '../store/run-folder.js';
import { pruneRuns } from '../store/runs.js';
import { versions } from '../store/versions.js';
import { callLists } from '../suite/call-lists.js';
import { replacedSdk } from '../worker/own-sdk.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import { hasUnaccepted } from './accept.js';
import { CleanUps } from './clean-ups.js';
import { compareWithSaved, conclude } from './conclude.js';
import { checkCounter, emptyCoverage } from './coverage.js';
import { explainFindings } from './explain-findings.js';
import { narrowedBy, stoppedBy } from './extent.js';
import { kindCounter } from './kind-counter.js';
import { namedPlans } from './named-plans.js';
import type { RunOptions } from './options.js';
import { TimeBudget } from './time-budget.js';

/** One invocation's report and folder, and whether it goes on. */
export class RunState {
  readonly known: Known;
  readonly folder: RunFolder;
  readonly raw: RawFolder;
  readonly report: Report;
  /** The answer to `--list`. */
  readonly listed: string[] = [];
  /** By suite. They are read only for a finding. */
  readonly workflows = new Map<string, () => WorkflowCode>();
  readonly host: Host;
  readonly time: TimeBudget;
  /** Called just before `--max-time` ends the run, to file what is still under way. */
  readonly atTimeOut = new Set<() => void>();
  ended = false;

  private readonly startedAt = performance.now();
  private readonly countChecks = new Map<string, ReturnType<typeof checkCounter>>();
  private readonly countKinds = new Map<string, ReturnType<typeof kindCounter>>();
  private readonly lateNotes: [SuiteCoverage, () => Iterable<string>][] = [];
  private readonly stopped = deferred<unknown>();
  readonly cleanUps: CleanUps;

  constructor(
    private readonly suites: LoadedSuite[],
    readonly options: RunOptions,
    readonly progress: Progress,
  ) {
    this.time = new TimeBudget(options.maxTime);
    this.known = readKnown(options.known);
    for (const suite of suites) namedPlans(options.replay ?? this.known.pinned, suite);
    this.folder = new RunFolder(options.output, options.replay !== undefined);
    if (options.output === undefined) pruneRuns(options.replay !== undefined);
    const { secrets } = this.folder;
    this.raw = new RawFolder(this.folder);
    this.cleanUps = new CleanUps(this.raw.log);
    progress.mask = secrets.mask;

    this.host = {
      logFolder: this.raw.logs,
      onClose: this.cleanUps.add,
      secrets,
      hold: () => this.raw.hold,
      fail: this.fail,
      say: (text) => progress.say(text),
    };
    const { seed, shard, realWaits, replay } = options;
    this.report = {
      formatVersion: 1,
      exitCode: 3,
      versions: versions(),
      startedAt: new Date().toISOString(),
      project: pathInRepository(),
      durationMs: 0,
      seed,
      shard,
      realWaits,
      narrowedBy: narrowedBy(options),
      suites: suites.map((suite) => emptyCoverage(suite, options.experiments !== undefined)),
      trials: [],
      skipped: [],
      findings: [],
      questions: [],
      experiments: [],
      replayed: replay && [],
    };
    for (const [index, { name, definition }] of suites.entries()) {
      const coverage = this.report.suites[index]!;
      this.countChecks.set(name, checkCounter(coverage, invariantsFor(definition)));
      this.countKinds.set(name, kindCounter(coverage, definition));
    }
    for (const { notes } of replacedSdk ? this.report.suites : [])
      notes.push(
        `Ran on Temporal SDK ${this.report.versions.temporalSdk}, since the project's ${replacedSdk} is too old for the harness.`,
      );
    this.renameCalls();
    this.folder.begin(this.report);
  }

  /** Takes the secrets that are known so far out of the calls that the user named, so that those match this run's. */
  renameCalls(): void {
    const { secrets } = this.folder;
    for (const { plan } of [...this.known.pinned, ...(this.options.replay ?? [])])
      for (const { at } of plan.faults) if (at.call) at.call = secrets.callName(at.call);
    for (const question of this.known.acceptedQuestions ?? [])
      question.about = question.about.map(secrets.callName);
    for (const [index, { definition }] of this.suites.entries())
      Object.assign(this.report.suites[index]!.lists!, callLists(definition, secrets));
  }

  /** Ends the run early. Only the first cause counts. */
  readonly fail = (error: unknown): void => {
    if (!this.ended)
      this.raw.log(`The run ended early: ${error instanceof Error ? error.stack : String(error)}`);
    this.ended = true;
    this.stopped.resolve(error);
  };

  readonly trialFailed = (cause: unknown): void =>
    this.fail(cause instanceof UsageError ? cause : new Error('A trial could not be run', { cause }));

  /** Waits for `work` or for a failure, and completes the report. Never rejects: whatever went wrong is in there. */
  async complete(work: Promise<void>): Promise<Report> {
    const watching = setInterval(() => this.watch(), 250);
    const error = await Promise.race([this.stopped.promise, work.catch(this.fail)]);
    clearInterval(watching);
    this.conclude(error);
    await this.cleanUps.run(0, this.time.cleanUpUntil);
    await this.raw.close().catch((cause: unknown) => this.notSaved(cause));
    return this.folder.secrets.masked(this.report);
  }

  /** For a process that is about to end without its clean-ups. */
  abandon(error: Error): Report {
    this.conclude(error);
    return this.report;
  }

  private watch(): void {
    this.folder.secrets.readEnvironment();
    const full = diskIsFull([this.folder.path, tmpdir()].filter((folder) => existsSync(folder)));
    if (full) return this.fail(full);
    if (performance.now() < this.time.endMs) return;
    for (const file of this.atTimeOut) this.write(file);
    this.report.stoppedBy = '--max-time';
    this.stopped.resolve(undefined);
  }

  private conclude(error: unknown): void {
    this.ended = true;
    const { report, known, options, folder } = this;
    report.durationMs = Math.round(performance.now() - this.startedAt);
    for (const [coverage, notes] of this.lateNotes) coverage.notes.push(...notes());
    report.stoppedBy = stoppedBy(report, options, error);
    const { list, experiments, replay, join, output } = options;
    const cleanOnly = Boolean(list ?? experiments ?? replay ?? join);
    report.replayed = replay && compareWithSaved(report, replay, known);
    options.review?.(report, (trial) => readJournal(folder.path, trial));
    conclude(report, { known, error, cleanOnly, folder: output });
    explainFindings(report, {
      journalOf: (trial) => readJournal(folder.path, trial),
      workflowsOf: (suite) => this.workflows.get(suite)?.(),
      log: this.raw.log,
    });
    this.write(() => folder.writeReport(report, htmlReport));
  }

  private write(work: () => void): void {
    try {
      work();
    } catch (cause) {
      this.notSaved(cause);
    }
  }

  private notSaved(cause: unknown): void {
    this.report.error ??= explain(new Error(`The run could not be saved in ${this.folder.path}`, { cause }));
    this.report.exitCode ||= 3;
  }

  /** Saves a trial, and adds it to the report. */
  file(trial: Trial, kept: TrialFiles): void {
    trial.endedMs = Math.round(performance.now() - this.startedAt);
    this.folder.save(trial, kept, this.raw.path);
    addTrial(this.report, trial);
    this.countChecks.get(trial.suite)!(trial, kept.journal);
    this.countKinds.get(trial.suite)!(kept.journal);
  }

  /** For notes that may come at any time until then. */
  noteAtEnd(coverage: SuiteCoverage, notes: () => Iterable<string>): void {
    this.lateNotes.push([coverage, notes]);
  }

  trialsLeft(): number {
    return (this.options.maxTrials ?? Infinity) - this.report.trials.length;
  }

  shouldStop(): boolean {
    const { bail } = this.options;
    if (bail && hasUnaccepted(this.known, this.report.trials)) this.report.stoppedBy = '--bail';
    else if (this.time.searchIsOver) this.report.stoppedBy ??= '--max-time';
    return this.report.stoppedBy === '--bail' || this.time.searchIsOver;
  }
}
