// The commands that start from a saved run. Each imports its work on demand, so that --help stays quick.
import type { Command } from 'commander';
import { printable } from '../core/printable.js';
import { runReporters } from '../reports/reporters.js';
import type { UiOptions } from '../ui/open-ui.js';
import {
  REPEAT_FLAG,
  RUN_FLAG,
  unconfinedOption,
  withCommonOptions,
  withOutputOptions,
} from './common-options.js';
import { wholeNumber } from './parse.js';
import type { ReplayOptions } from './replay-options.js';

const SUITE_FLAG = '--suite <suite>';

const REPLAY_EXAMPLES = `
Examples:
  npx saga-chaos replay trip/once/chargecard       run a finding's trial again
  npx saga-chaos replay history.json               check a history for determinism
  npx saga-chaos replay history.json --reproduce   make an incident into a test`;

const UI_EXAMPLES = `
Examples:
  npx saga-chaos ui                        open the newest run at its first finding
  npx saga-chaos ui trip/once/chargecard   open that finding's trial
  npx saga-chaos ui t3f9a61c07b2e --live   open a workflow, with a worker to reset it on`;

export function addSavedRunCommands(program: Command, exit: (code: number) => void): void {
  const replaying = program
    .command('replay')
    .summary("run a saved trial again, or a workflow's history, on today's code")
    .description(
      "Runs a saved trial again on today's code, and says whether its finding is still there.\n\n" +
        "Given a history from Temporal UI or the Temporal CLI, it checks that today's workflow code is " +
        'deterministic on that history. With --reproduce, it makes the history into a plan instead: ' +
        'the same input and the same failures, judged by your suite.',
    )
    .argument(
      '[id-or-file...]',
      'the id of a trial, a finding, a question or a workflow in a saved run, or a history file',
    )
    .option(...RUN_FLAG)
    .option(
      '--last-failed',
      'replay the trials that did not pass in that run; of the unproven ones, only examples',
    )
    .option(...REPEAT_FLAG)
    .option(
      SUITE_FLAG,
      "the suite to use (default: the saved run's or, for a history, the one in this folder)",
    )
    .optionsGroup('For history files:')
    .option('--reproduce', 'make the history into a plan that fails the same way, and run it')
    .option('--input <name>', "with --reproduce, use this input of the suite in place of the history's")
    .option('--workflows <path>', 'check determinism on this workflows module, with no suite')
    .option('--workflow-id <id>', "the workflow's id, if the history does not have it")
    .option('--inspect', 'wait for a debugger before the check, as node --inspect-wait does')
    .optionsGroup('Options:')
    .addHelpText('after', REPLAY_EXAMPLES);
  withCommonOptions(replaying).action(async (given: string[], options: ReplayOptions) =>
    exit(await (await import('./replay-command.js')).replayCommand(given, options)),
  );

  program
    .command('ui')
    .summary('open a saved run in Temporal UI')
    .description(
      "Opens a trial's workflow in Temporal UI, with its faults and compensations labelled on the timeline. " +
        'It works on a copy, so the saved run does not change.',
    )
    .argument(
      '[id]',
      "the id of a trial, a finding, a question or a workflow (default: the first finding's trial)",
    )
    .option(...RUN_FLAG)
    .option('--live', "also start the suite's worker and services, so that you can query and reset workflows")
    .option(SUITE_FLAG, 'with --live, the suite to use if it has moved since the run')
    .option('--port <n>', 'the port for Temporal UI (default: a free one)', wholeNumber(1, 65_535))
    .addOption(unconfinedOption())
    .option('--no-open', 'print the address, but do not open a browser')
    .addHelpText('after', UI_EXAMPLES)
    .action(async (id: string | undefined, options: UiOptions) =>
      (await import('../ui/open-ui.js')).openUi(id, options),
    );

  const merging = program
    .command('merge')
    .summary('combine several saved runs into one')
    .description(
      'Combines saved runs into one run with one report, such as the parts of a search that you split with --shard. ' +
        'It exits with the code that the whole search would have had. ' +
        'Given the folder of a run that was killed, it makes the reports of the trials that had ended.',
    )
    .argument('<dir...>', "the runs' folders")
    .addHelpText('after', '\nExample:\n  npx saga-chaos merge run-1 run-2 run-3 --output run');
  withOutputOptions(merging).action(async (folders: string[], { output, reporter, table }: ReplayOptions) => {
    const { report, folder } = (await import('../run/merge.js')).mergeRuns(folders, output);
    process.stdout.write(runReporters(reporter, report, folder, { table }));
    if (report.error) console.error(printable(`saga-chaos: ${report.error}`));
    exit(report.exitCode);
  });
}
