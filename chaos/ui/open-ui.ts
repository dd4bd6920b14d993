import { Connection } from '@temporalio/client';
import { command, commandsFor } from '../core/commands.js';
import { Interruption, UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { printable } from '../core/printable.js';
import type { CleanUps } from '../run/clean-ups.js';
import { findSaga, type FoundSaga } from '../run/find-saga.js';
import { loadSuite } from '../run/load-suite.js';
import { latestRun, sourceOf } from '../run/saved-run.js';
import { withTemporaryHost } from '../run/temporary-host.js';
import { databaseFile, reopenTemporal } from '../servers/temporal.js';
import { ownFiles } from '../store/run-folder.js';
import { copyDatabase, writeVerdicts } from '../store/temporal-database.js';
import { goLive, queuesOf } from './live.js';
import { onTemporal } from './on-temporal.js';
import { putBackTimeouts } from './own-timeouts.js';
import { trialRows, violatedRows, type Row } from './trial-rows.js';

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
  const { findings, questions, trials } = run.report;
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

function howToGoLive({ found, folder }: FoundSaga, { suite }: UiOptions): string[] {
  const flags = ['--live', '--run', folder, ...(suite === undefined ? [] : ['--suite', suite])];
  return [
    'Queries and resets need a worker. To start one too:',
    `    ${command('ui', found.workflowId || found.id, ...flags)}`,
  ];
}

async function serve(host: Host, cleanUps: CleanUps, saved: FoundSaga, options: UiOptions): Promise<void> {
  const hasHistory = saved.found.engine !== 'simulated' && saved.found.tries > 0;
  const run = hasHistory ? saved : await onTemporal(host, saved, options.suite);
  const { found: trial, report } = run;
  const { namespace } = trial;
  const suite = options.live && (await loadSuite(options.suite ?? sourceOf(report, trial.suite)));
  const database = judgedDatabase(run, host.logFolder);
  if (suite) putBackTimeouts(database, queuesOf(run), suite.definition.start);
  const { address, ui } = await reopenTemporal(host, database, options.port);
  const advice = suite
    ? await goLive({ host, cleanUps, address, suite, run, unconfined: options.unconfined })
    : howToGoLive(saved, options);

  const workflowId = run.relative ?? ((suite && trial.parked) || trial.workflowId);
  const { workflowService } = await Connection.connect({ address });
  const { workflowExecutionInfo } = await workflowService.describeWorkflowExecution({
    namespace,
    execution: { workflowId },
  });
  const list = `${ui}/namespaces/${namespace}/workflows`;
  const url = `${list}/${encodeURIComponent(workflowId)}/${workflowExecutionInfo!.execution!.runId}/timeline`;
  const rows: Row[] = [
    ...trialRows(saved.found, trial),
    ['saga', url],
    ...violatedRows(`${list}?query=${encodeURIComponent('ChaosVerdict="violated"')}`, saved, run),
    ['temporal', `--address ${address} --namespace ${namespace}`],
    ...(suite ? [['logs', host.logFolder] satisfies Row] : []),
  ];
  console.log(rows.map(([label, text]) => printable(`${label.padEnd(10)}${text}`)).join('\n'));
  const aside = run.relative
    ? [`${run.relative} is a child or another try of that trial. The verdict is that of ${trial.workflowId}.`]
    : [];
  host.say(['', ...aside, ...advice, 'Press Ctrl-C to stop.'].map(printable).join('\n'));
  if (options.open && process.stdout.isTTY) (await (await import('open')).default(url)).on('error', () => {});
}

/** Shows a saved run in Temporal UI, until it is interrupted. */
export async function openUi(id: string | undefined, options: UiOptions): Promise<void> {
  const saved = choose(id, options.run);
  await withTemporaryHost((host, cleanUps) =>
    serve(host, cleanUps, saved, options).then(() => new Promise(() => {})),
  ).catch((error: unknown) => {
    if (!(error instanceof Interruption)) throw error;
  });
}
