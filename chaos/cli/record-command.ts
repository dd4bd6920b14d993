import type { Command } from 'commander';
import { UsageError } from '../core/errors.js';
import type { RecordOptions } from '../run/record.js';
import { unconfinedOption } from './common-options.js';

const HELP = `
Example, for a suite with  hosts: ['sandbox.payments.example']
  npx saga-chaos record   writes recordings/sandbox.payments.example.har`;

export function addRecordCommand(program: Command): void {
  program
    .command('record')
    .summary("record a sandbox's replies, for a stand-in to answer from")
    .description(
      'Runs your saga against the hosts that its suite names in `hosts`: once with no fault, and once with each step failing, ' +
        'so that the compensations run too. It writes their HTTP calls into one HAR file for each host, with credentials masked. ' +
        'These calls are real, so name only a sandbox.',
    )
    .argument('[suite]', 'a suite file (default: the only *.suite.ts in this folder)')
    .option('--force', 'replace a recording that is already there')
    .addOption(unconfinedOption())
    .addHelpText('after', HELP)
    .action(async (given: string | undefined, options: RecordOptions) => {
      const [suite, other] = given ? [given] : (await import('../suite/read-suite.js')).suiteFiles();
      if (other)
        throw new UsageError(`There are several suites here. Name the one to record, such as ${suite}.`);
      await (await import('../run/record.js')).record(suite!, options);
    });
}
