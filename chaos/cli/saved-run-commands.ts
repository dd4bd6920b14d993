// The commands that start from a saved run. Each imports its work on demand, so that --help stays quick.
import type { Command } from 'commander';
import { printable } from '../core/printable.js';
import { runReporters } from '../reports/reporters.js';
import type { UiOptions } from '../ui/open-ui.js';
import { REPEAT_FLAG, RUN_FLAG, withCommonOptions, withOutputOptions } from './common-options.js';
import { wholeNumber } from './parse.js';
import type { ReplayOptions } from './replay-command.js';

const SUITE_FLAG = '--suite <suite>';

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
    .option('--inspect', 'for files: wait for a debugger, as node --inspect-wait does');
  withCommonOptions(replaying).action(async (given: string[], options: ReplayOptions) =>
    exit(await (await import('./replay-command.js')).replayCommand(given, options)),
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
  withOutputOptions(merging).action(async (folders: string[], { output, reporter, table }: ReplayOptions) => {
    const { report, folder } = (await import('../run/merge.js')).mergeRuns(folders, output);
    process.stdout.write(runReporters(reporter, report, folder, { table }));
    if (report.error) console.error(printable(`saga-chaos: ${report.error}`));
    exit(report.exitCode);
  });
}
