import { commandsFor } from '../core/commands.js';
import { explain, UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { addTrial, type Report, type SuiteCoverage } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { deferred } from '../core/wait.js';
import type { Progress } from '../reports/progress.js';
import { startServers } from '../servers/servers.js';
import { readKnown, type Known } from '../store/known-file.js';
import { RunFolder, type TrialFiles } from '../store/run-folder.js';
import { pruneRuns } from '../store/runs.js';
import { versions } from '../store/versions.js';
import type { LoadedSuite } from '../suite/load-suite.js';
import { terminateWorkflows } from '../trial/trial-workflows.js';
import { hasUnaccepted } from './accept.js';
import { CleanUps } from './clean-ups.js';
import { compareWithSaved, conclude } from './conclude.js';
import { emptyCoverage } from './coverage.js';
import { coordinateRun } from './distributed/coordinator.js';
import { joinRun } from './distributed/join.js';
import { setStage, type Stage } from './environment.js';
import { runExperiment } from './experiment/run-experiment.js';
import type { RunOptions } from './options.js';
import { namedPlans, runSuite } from './run-suite.js';
import { scheduledRunner } from './scheduled-runner.js';
import { TrialScheduler, type Concurrency } from './scheduler/trial-scheduler.js';

/** One invocation: its servers, its suites in turn, and its report. */
export class Run {
  readonly known: Known;
  readonly folder: RunFolder;
  readonly report: Report;
  readonly concurrency: Concurrency;
  /** The answer to `--list`. */
  readonly listed: string[] = [];
  readonly host: Host;
  scheduler?: TrialScheduler;
  ended = false;

  private readonly startedAt = performance.now();
  private readonly failure = deferred<unknown>();
  private readonly cleanUps: CleanUps;

  constructor(
    private readonly suites: LoadedSuite[],
    readonly options: RunOptions,
    readonly progress: Progress,
  ) {
    this.known = readKnown(options.known);
    for (const suite of suites) namedPlans(this, suite);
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
    this.concurrency = { shared: options.concurrency, alone: Math.ceil(options.concurrency / 2) };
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

  /** Never rejects: whatever went wrong is in the report. */
  async execute(): Promise<Report> {
    const finished = this.runSuites().catch(this.fail);
    const error = await Promise.race([this.failure.promise, finished]);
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
    write(() => folder.writeReport(report));
    await this.cleanUps.run();
    write(() => folder.maskTheRest());
    return folder.secrets.masked(report);
  }

  /** Saves a trial, and adds it to the report. */
  file(trial: Trial, kept: TrialFiles): void {
    trial.endedMs = Math.round(performance.now() - this.startedAt);
    this.folder.save(trial, kept);
    addTrial(this.report, trial);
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

  protected async search(stage: Stage, coverage: SuiteCoverage): Promise<void> {
    const { join, share } = this.options;
    if (join) return joinRun(this, stage);
    const sharing = share === undefined ? undefined : await coordinateRun(this, stage, share);
    return runSuite(this, stage.suite, scheduledRunner(this, stage, sharing), coverage);
  }

  private async runSuites(): Promise<void> {
    const { folder, progress, cleanUps, fail, host } = this;
    progress.show('starting the servers');
    const servers = await startServers(
      host,
      this.options,
      this.suites.some(({ definition }) => definition.postgres),
      folder.path,
    );
    const scheduler = (this.scheduler = await TrialScheduler.connect(host, servers.temporal));
    const working = scheduler.startWorker(host, servers.temporal, (line) => folder.log(line)).catch(fail);

    for (const [index, suite] of this.suites.entries()) {
      const coverage = this.report.suites[index]!;
      // Each experiment starts from empty tables and closed breakers.
      for (const experiment of this.options.experiments ?? [undefined]) {
        progress.show(`${suite.name}: starting its services and worker`);
        const mark = cleanUps.mark();
        const stage = await setStage(host, servers, suite, {
          connection: scheduler.client.connection,
          mostAlone: this.concurrency.alone,
          realWaits: this.options.realWaits ?? false,
          experiment,
        });
        host.onClose(() =>
          Promise.all([...stage.workers.trials.values()].map((trial) => terminateWorkflows(stage, trial))),
        );
        await working;
        await (experiment === undefined
          ? this.search(stage, coverage)
          : runExperiment(this, stage, experiment));
        for (const host of stage.refusedHosts)
          coverage.notes.push(`Connections to ${host} were refused, as it is not in hosts.`);
        await cleanUps.run(mark);
      }
    }
  }
}
