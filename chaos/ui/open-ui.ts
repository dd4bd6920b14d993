import { Connection } from '@temporalio/client';
import { command, commandsFor } from '../core/commands.js';
import { Interruption, UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { describePlan } from '../core/plan.js';
import { printable } from '../core/printable.js';
import { findSaga, type FoundSaga } from '../run/find-saga.js';
import { loadSuite } from '../run/load-suite.js';
import { latestRun, sourceOf } from '../run/saved-run.js';
import { withTemporaryHost } from '../run/temporary-host.js';
import { databaseFile, reopenTemporal } from '../servers/temporal.js';
import { ownFiles } from '../store/run-folder.js';
import { copyDatabase, writeVerdicts } from '../store/temporal-database.js';
import { goLive } from './live.js';
import { onTemporal } from './on-temporal.js';

export interface UiOptions {
  run?: string;
  live?: boolean;
  unconfined?: boolean;
  suite?: string;
  port?: number;
  open: boolean;
}

/** With no id: the trial of the first finding or question, or else the first that did not pass, or else the first. */
function choose(id: string | undefined, folder?: string): FoundSaga {
  if (id !== undefined) return findSaga(id, folder);
  const run = latestRun(folder);
  const { findings, questions = [], trials } = run.report;
  const found =
    trials.find((trial) => trial.id === (findings[0] ?? questions[0])?.trial) ??
    trials.find(({ verdict }) => verdict !== 'passed') ??
    trials[0]!;
  return { ...run, found };
}

/** A copy of the run's database, with the verdicts in it. */
function judgedDatabase({ folder, report, found }: FoundSaga, scratch: string): string {
  const saved = databaseFile(folder, found.namespace);
  if (!ownFiles(folder, 'temporal').includes(saved))
    throw new UsageError(
      `There is no ${saved}, so this run cannot be opened here. A run gets that file as it ends. If it was run with --temporal, look on that ` +
        `server for the workflow ${found.workflowId}. To run the trial again on a server of its own: ` +
        commandsFor(folder)(found.id).replay,
    );
  try {
    const copy = copyDatabase(saved, scratch);
    writeVerdicts(
      copy,
      [...report.trials, ...report.skipped].filter(({ engine }) => engine !== 'simulated'),
    );
    return copy;
  } catch (cause) {
    throw new UsageError(`The run's Temporal database, ${saved}, could not be read`, { cause });
  }
}

function advice({ found, folder }: FoundSaga, { live, suite }: UiOptions): string[] {
  if (live)
    return [
      "The suite's worker and services are running, with no faults. The services started empty: they have",
      'nothing of what the trial did. To run the saga again, reset it to its first workflow task.',
    ];
  const flags = ['--live', '--run', folder, ...(suite === undefined ? [] : ['--suite', suite])];
  return [
    'Queries and resets need a worker. To start one too:',
    `    ${command('ui', found.workflowId, ...flags)}`,
  ];
}

async function serve(host: Host, run: FoundSaga, options: UiOptions): Promise<void> {
  const { found: trial, report } = run;
  const { namespace } = trial;
  const suite = options.live && (await loadSuite(options.suite ?? sourceOf(report, trial.suite)));
  const { address, ui } = await reopenTemporal(host, judgedDatabase(run, host.logFolder), options.port);
  if (suite) await goLive(host, address, suite, report, trial, options.unconfined);

  const workflowId = run.relative ?? ((suite && trial.parked) || trial.workflowId);
  const { workflowService } = await Connection.connect({ address });
  const { workflowExecutionInfo } = await workflowService.describeWorkflowExecution({
    namespace,
    execution: { workflowId },
  });
  const list = `${ui}/namespaces/${namespace}/workflows`;
  const url = `${list}/${encodeURIComponent(workflowId)}/${workflowExecutionInfo!.execution!.runId}/timeline`;
  const rows = [
    ['trial', `${trial.id}: ${trial.verdict}`],
    ...describePlan(trial.plan).map((fault) => ['plan', fault]),
    ...trial.violations.map(({ invariant, message }) => ['breaks', `${invariant}: ${message}`]),
    ...(trial.doubts ?? []).map(({ invariant, seen }) => ['unproven', `${invariant}: ${seen}`]),
    ['saga', url],
    ['violated', `${list}?query=${encodeURIComponent('ChaosVerdict="violated"')}`],
    ['temporal', `--address ${address} --namespace ${namespace}`],
    ...(suite ? [['logs', host.logFolder]] : []),
  ];
  console.log(rows.map(([label, text]) => printable(`${label!.padEnd(10)}${text}`)).join('\n'));
  const aside = run.relative
    ? [`${run.relative} is a child or another try of that trial. The verdict is that of ${trial.workflowId}.`]
    : [];
  host.say(['', ...aside, ...advice(run, options), 'Press Ctrl-C to stop.'].map(printable).join('\n'));
  if (options.open && process.stdout.isTTY) (await (await import('open')).default(url)).on('error', () => {});
}

/** Shows a saved run in Temporal UI, until it is interrupted. */
export async function openUi(id: string | undefined, options: UiOptions): Promise<void> {
  const chosen = choose(id, options.run);
  const hasHistory = chosen.found.engine !== 'simulated' && chosen.found.tries > 0;
  const run = hasHistory ? chosen : await onTemporal(chosen, options.suite);
  await withTemporaryHost((host) => serve(host, run, options).then(() => new Promise(() => {}))).catch(
    (error: unknown) => {
      if (!(error instanceof Interruption)) throw error;
    },
  );
}
