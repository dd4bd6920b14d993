import { dirname } from 'node:path';
import type { SuiteCoverage } from '../core/report.js';
import { installRuntime } from '../engines/temporal/runtime.js';
import { startServers } from '../servers/servers.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import { limitHeapGrowth } from '../worker/heap.js';
import { findRelease } from './deploy/checkout.js';
import { startDeploys } from './deploy/deploys.js';
import { coordinateRun, type Share } from './distributed/coordinator.js';
import { joinRun } from './distributed/join.js';
import { refusedNote } from './command-limits.js';
import { startEnvironment, type SuiteEnvironment } from './environment.js';
import { furtherPathsFor } from './event-paths/paths-for.js';
import { runExperiment } from './experiment/run-experiment.js';
import type { RunState } from './run-state.js';
import { scheduledRunner } from './scheduled-runner.js';
import { TrialScheduler } from './scheduler/trial-scheduler.js';
import { searchSuite } from './search-suite.js';
import type { CheckedSimulator } from './simulation/checked-simulator.js';
import { chooseEngine, simulatedSearch, type OtherRunners } from './simulation/simulated-search.js';

export type SuiteWork = (
  run: RunState,
  scheduler: TrialScheduler,
  environment: SuiteEnvironment,
  coverage: SuiteCoverage,
) => Promise<void>;

const search: SuiteWork = async (run, scheduler, environment, coverage) => {
  const { join, share } = run.options;
  if (join) return joinRun(run, scheduler, environment);
  // The run stays open to other machines if the simulator is set aside.
  let opened: Promise<Share> | undefined;
  const sharing = async (checked?: CheckedSimulator): Promise<Share | undefined> =>
    share === undefined ? undefined : (opened ??= coordinateRun(run, scheduler, environment, share, checked));
  const paths = furtherPathsFor(run, environment, coverage);
  const others: OtherRunners = async (checked) => ({ share: await sharing(checked), paths });
  const { concurrency } = scheduler;
  if (environment.simulator && (await simulatedSearch(run, concurrency, environment, coverage, others)))
    return;
  await scheduler.startWorker();
  return searchSuite(
    run,
    environment,
    scheduledRunner(run, scheduler, environment, await others()),
    coverage,
  );
};

/** Starts the servers, and then each suite in turn. */
export async function runSuites(run: RunState, suites: LoadedSuite[], work = search): Promise<void> {
  const { raw, progress, cleanUps, fail, host, options, report } = run;
  limitHeapGrowth();
  const release =
    options.deployFrom === undefined
      ? undefined
      : await findRelease(options.deployFrom, dirname(suites[0]!.file));
  report.deployFrom = release?.commit;
  progress.show('starting the servers');
  const needsPostgres = suites.some(({ definition }) => definition.postgres);
  const servers = await startServers(host, options, needsPostgres, raw.path);
  const scheduler = TrialScheduler.connect(host, servers.temporal, options.concurrency);
  installRuntime(raw.log);

  for (const [index, suite] of suites.entries()) {
    const coverage = report.suites[index]!;
    run.time.beginSuite(suites.length - index);
    const { simulated, note } = chooseEngine(options, suite);
    if (note) coverage.notes.push(note);
    const working = !simulated && scheduler.startWorker().catch(fail);
    // That start holds up this process, in which a worker's command finds its proxy for Temporal.
    if (suite.definition.workerCommand) await working;
    // Each experiment starts from empty tables and closed breakers.
    for (const experiment of options.experiments ?? [undefined]) {
      progress.show(`${suite.name}: starting its services and worker`);
      const [mark, startedAt] = [cleanUps.mark(), performance.now()];
      const environment = await startEnvironment(host, servers, suite, {
        connection: scheduler.client.connection,
        mostAlone: scheduler.concurrency.alone,
        realWaits: options.realWaits ?? false,
        simulated,
        experiment,
      });
      environment.startMs = performance.now() - startedAt;
      if (release) {
        environment.deploys = await startDeploys(host, servers, environment, release);
        if (!environment.deploys)
          coverage.notes.push(`No deploy was tried, as ${release.ref} has no such workflow.`);
      }
      run.renameCalls();
      run.noteAtEnd(coverage, () => [
        ...environment.notes,
        ...(environment.data?.notes ?? []),
        ...(environment.standIns?.notes ?? []),
        ...(environment.refusedToServices?.(0).map(refusedNote) ?? []),
      ]);
      run.workflows.set(suite.name, environment.workflowSources);
      await working;
      await (experiment === undefined
        ? work(run, scheduler, environment, coverage)
        : runExperiment(run, environment, experiment));
      // The last suite's go with the run's, once the report is safe.
      if (index < suites.length - 1 || experiment !== undefined) await cleanUps.run(mark);
    }
  }
}
