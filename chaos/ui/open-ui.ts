import { existsSync } from 'node:fs';
import { chmod, copyFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Connection } from '@temporalio/client';
import { Interruption, UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { describePlan } from '../core/plan.js';
import { printable } from '../core/printable.js';
import type { Trial } from '../core/trial.js';
import { loadSuite } from '../run/load-suite.js';
import { findTrial, latestRun, sourceOf, type SavedRun } from '../run/saved-run.js';
import { withTemporaryHost } from '../run/temporary-host.js';
import { databaseFile, reopenTemporal } from '../servers/temporal.js';
import { ownFiles } from '../store/run-folder.js';
import { writeVerdicts } from '../store/temporal-database.js';
import { goLive } from './live.js';

export interface UiOptions {
  run?: string;
  live?: boolean;
  suite?: string;
  port?: number;
  open: boolean;
}

/** With no id: the first finding's trial, or else the first that did not pass, or else the first. */
function choose(id: string | undefined, folder?: string): SavedRun & { found: Trial } {
  if (id !== undefined) return findTrial(id, folder);
  const run = latestRun(folder);
  const { findings, trials } = run.report;
  const found =
    trials.find((trial) => trial.id === findings[0]?.trial) ??
    trials.find(({ verdict }) => verdict !== 'passed') ??
    trials[0]!;
  return { ...run, found };
}

/** Temporal writes to whatever it opens, so it gets a copy. */
async function copyDatabase(
  { folder, report }: SavedRun,
  { namespace }: Trial,
  scratch: string,
): Promise<string> {
  const saved = databaseFile(folder, namespace);
  if (!ownFiles(folder, 'temporal').includes(saved))
    throw new UsageError(
      `There is no ${saved}. A run that was given --temporal left its workflows on that server.`,
    );
  const copy = join(scratch, basename(saved));
  // A run that was killed has its latest changes in the log.
  for (const suffix of ['', '-wal'].filter((each) => existsSync(saved + each))) {
    await copyFile(saved + suffix, copy + suffix);
    await chmod(copy + suffix, 0o600);
  }
  try {
    writeVerdicts(copy, [...report.trials, ...report.skipped]);
  } catch (cause) {
    throw new UsageError(`${saved} could not be read`, { cause });
  }
  return copy;
}

async function serve(host: Host, run: SavedRun & { found: Trial }, options: UiOptions): Promise<void> {
  const { found: trial, report } = run;
  const { namespace } = trial;
  const suite = options.live && (await loadSuite(options.suite ?? sourceOf(report, trial.suite)));
  const { address, ui } = await reopenTemporal(
    host,
    await copyDatabase(run, trial, host.logFolder),
    options.port,
  );
  if (suite) await goLive(host, address, suite, report, trial);

  const workflowId = (suite && trial.parked) || trial.workflowId;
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
    ['saga', url],
    ['violated', `${list}?query=${encodeURIComponent('ChaosVerdict="violated"')}`],
    ['temporal', `--address ${address} --namespace ${namespace}`],
    ...(suite ? [['logs', host.logFolder]] : []),
  ];
  console.log(rows.map(([label, text]) => printable(`${label!.padEnd(10)}${text}`)).join('\n'));
  host.say(
    `${suite ? 'Its worker and services are up.' : 'Add --live for queries and resets.'} Ctrl-C stops it.`,
  );
  if (options.open && process.stdout.isTTY) (await (await import('open')).default(url)).on('error', () => {});
}

/** Shows a saved run in Temporal UI, until it is interrupted. */
export async function openUi(id: string | undefined, options: UiOptions): Promise<void> {
  const run = choose(id, options.run);
  await withTemporaryHost((host) => serve(host, run, options).then(() => new Promise(() => {}))).catch(
    (error: unknown) => {
      if (!(error instanceof Interruption)) throw error;
    },
  );
}
