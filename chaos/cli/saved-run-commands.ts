// The commands that start from a saved run. Each imports its work on demand, so that --help stays quick.
import { existsSync, realpathSync } from 'node:fs';
import { normalize } from 'node:path';
import type { Command } from 'commander';
import { UsageError } from '../errors.js';
import type { FileOptions } from '../history/replay-files.js';
import { printable } from '../reports/printable.js';
import { runReporters } from '../reports/reporters.js';
import type { RunOptions } from '../run/options.js';
import { findTrial, latestRun, sourceOf } from '../run/saved-run.js';
import type { SavedRun } from '../run/saved-run.js';
import type { Trial } from '../trial/run-trial.js';
import type { UiOptions } from '../ui/open-ui.js';
import { REPEAT_FLAG, RUN_FLAG, withCommonOptions, withOutputOptions } from './common-options.js';
import { wholeNumber } from './parse.js';

type Options = RunOptions & FileOptions & { run?: string; lastFailed?: boolean };

const SUITE_FLAG = '--suite <suite>';

async function replayTrials(saved: (SavedRun & { found: Trial })[], options: Options): Promise<number> {
  const { output } = options;
  if (
    output !== undefined &&
    existsSync(output) &&
    saved.some(({ folder }) => realpathSync(folder) === realpathSync(output))
  )
    throw new UsageError('--output would overwrite the run that is being replayed');
  const sources = saved.map(({ report, found }) => options.suite ?? sourceOf(report, found.suite));
  const { runCommand } = await import('./run-command.js');
  const replay = saved.map(({ found }) => found);
  return runCommand(sources, { ...options, seed: 1, concurrency: Math.min(replay.length, 8), replay });
}

/** `suites` narrows them, by name or by file. */
export async function replayLastFailed(suites: string[], options: Options): Promise<number> {
  const run = latestRun(options.run);
  const { report, folder } = run;
  const wanted = ({ suite }: Trial): boolean =>
    suites.length === 0 ||
    suites.some((given) => given === suite || normalize(given) === sourceOf(report, suite));
  const failed = report.trials.filter((trial) => trial.verdict !== 'passed' && wanted(trial));
  // Exit code 0 would be a pass with no trial in it.
  if (failed.length === 0)
    throw new UsageError(`No trial failed in ${folder}, so there is nothing to run again.`);
  return replayTrials(
    failed.map((found) => ({ ...run, found })),
    options,
  );
}

async function replay(given: string[], options: Options): Promise<number> {
  if (options.lastFailed) return replayLastFailed(given, options);
  if (given.length === 0) throw new UsageError('Name a trial or history files, or say --last-failed');
  const files = given.filter((each) => /\.json$/i.test(each) || existsSync(each));
  if (files.length === 0) {
    if (options.inspect)
      throw new UsageError("--inspect needs a history file. A trial's is named in report.json.");
    return replayTrials(
      given.map((id) => findTrial(id, options.run)),
      options,
    );
  }
  if (files.length < given.length) throw new UsageError('Name either trials or history files, not both');
  return (await import('../history/replay-files.js')).replayFiles(files, options);
}

export function addSavedRunCommands(program: Command, exit: (code: number) => void): void {
  const replaying = program
    .command('replay')
    .description("run saved trials' plans again, or check history files, on today's code")
    .argument('[trial-or-file...]', "trials' ids, or histories as Temporal's UI or CLI exports them")
    .option(...RUN_FLAG)
    .option('--last-failed', 'every trial that did not pass in that run')
    .option(...REPEAT_FLAG)
    .option(
      SUITE_FLAG,
      "the suite, if it has moved; for files, the suite whose workflows to use (default: this folder's)",
    )
    .option('--workflows <path>', 'for files: a workflows module, in place of a suite')
    .option('--workflow-id <id>', 'for files that do not name their workflow')
    .option('--inspect [port]', 'for files: wait for a debugger, on 9229 by default', wholeNumber(1, 65_535));
  withCommonOptions(replaying).action(async (given: string[], options: Options) =>
    exit(await replay(given, options)),
  );

  program
    .command('ui')
    .description('open a saved run in Temporal UI')
    .argument('[trial]', "a trial's id (default: the first finding's)")
    .option(...RUN_FLAG)
    .option('--live', "also start the suite's worker and services, for queries, resets and parked sagas")
    .option(SUITE_FLAG, 'with --live: the suite, if it has moved')
    .option('--port <n>', "the UI's port (default: a free one)", wholeNumber(1, 65_535))
    .option('--no-open', 'do not open a browser')
    .action(async (id: string | undefined, options: UiOptions) =>
      (await import('../ui/open-ui.js')).openUi(id, options),
    );

  const merging = program
    .command('merge')
    .description("make one run of several, such as a search's shards")
    .argument('<dir...>', "the runs' folders");
  withOutputOptions(merging).action(async (folders: string[], { output, reporter }: Options) => {
    const { report, folder } = (await import('../run/merge.js')).mergeRuns(folders, output);
    process.stdout.write(runReporters(reporter, report, folder));
    if (report.error) console.error(printable(`saga-chaos: ${report.error}`));
    exit(report.exitCode);
  });
}
