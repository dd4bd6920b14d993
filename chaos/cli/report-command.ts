import type { Command } from 'commander';
import { commandsFor } from '../core/commands.js';
import { UsageError } from '../core/errors.js';
import { printable } from '../core/printable.js';
import { runReporters } from '../reports/reporters.js';
import type { RunOptions } from '../run/options.js';
import { RUN_FLAG, withReporterOptions } from './common-options.js';

type ReportOptions = Pick<RunOptions, 'reporter' | 'table'> & { run?: string };

const EXAMPLES = `
Examples:
  npx saga-chaos report                              print the newest run again
  npx saga-chaos report ~/Downloads/saga-chaos-run   print a run from CI
  npx saga-chaos report --reporter junit             also write its junit.xml`;

export function addReportCommand(program: Command, exit: (code: number) => void): void {
  const reporting = program
    .command('report')
    .summary('print the findings of a saved run again')
    .description(
      'Prints the verdict, the findings and the questions of a saved run, such as one that you downloaded from CI. ' +
        "The commands that it prints work from where the run's folder is now. " +
        'It runs nothing, and exits with the code that the run had.',
    )
    .argument('[dir]', "the run's folder (default: the newest run in .saga-chaos/runs)")
    .option(RUN_FLAG[0], 'the same as [dir]')
    .addHelpText('after', EXAMPLES);
  withReporterOptions(reporting).action(async (dir: string | undefined, options: ReportOptions) => {
    if (dir !== undefined && options.run !== undefined)
      throw new UsageError('Name the folder once: either as an argument or with --run.');
    const { latestRun, readRun } = await import('../run/saved-run.js');
    const given = dir ?? options.run;
    const { report, folder } = given === undefined ? latestRun() : readRun(given);
    for (const finding of report.findings) Object.assign(finding, commandsFor(folder)(finding.trial));
    const { questionCommands } = await import('../search/questions.js');
    for (const question of report.questions) Object.assign(question, questionCommands(question, folder));
    process.stdout.write(runReporters(options.reporter, report, folder, options));
    if (report.error) console.error(printable(`saga-chaos: ${report.error}`));
    exit(report.exitCode);
  });
}
