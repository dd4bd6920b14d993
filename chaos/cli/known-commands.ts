import type { Command } from 'commander';
import { UsageError } from '../core/errors.js';
import { trialId } from '../core/plan.js';
import { changeKnown, KNOWN_FILE } from '../store/known-file.js';
import { RUN_FLAG } from './common-options.js';

type KnownOptions = { run?: string; known: string };

export const KNOWN_FLAG = ['--known <file>', 'the file of pinned plans and accepted findings'] as const;

const saved = (): Promise<typeof import('../run/saved-run.js')> => import('../run/saved-run.js');

export function addKnownCommands(program: Command): void {
  program
    .command('pin')
    .summary('keep a trial as a regression test')
    .description(
      "Saves a trial's plan in the known file. Every later run of that suite tries the plan first, and run --pinned tries nothing else. Commit the file, so that CI does the same.",
    )
    .argument('<trial>', 'the id of the trial, as in the "Run it again" command of a finding')
    .addHelpText(
      'after',
      '\nExample:\n  npx saga-chaos pin trip/default/chargeCard:post-charges:reset-peer.reply',
    )
    .option(...RUN_FLAG)
    .option(...KNOWN_FLAG, KNOWN_FILE)
    .action(async (id: string, options: KnownOptions) => {
      const { suite, plan } = (await saved()).findTrial(id, options.run).found;
      changeKnown(options.known, (known) => {
        known.pinned = [
          ...known.pinned.filter((each) => trialId(each.suite, each.plan) !== id),
          { suite, plan },
        ];
      });
      console.log(`Pinned in ${options.known}. Every run of ${suite} now tries this plan first.`);
    });

  program
    .command('accept')
    .summary('keep showing a finding, but stop it from failing the run')
    .description(
      'Records in the known file that you can live with a finding. Later runs still show it, but pass. They fail again if it shows at another step, breaks another invariant, or is caused by another fault.',
    )
    .argument('<finding>', 'the id of the finding, as printed beside "Finding id"')
    .requiredOption('--reason <text>', 'why you accept it; reports show this with the finding')
    .addHelpText(
      'after',
      '\nExample:\n  npx saga-chaos accept trip/once/sendemail --reason "A second email does no harm"',
    )
    .option(...RUN_FLAG)
    .option(...KNOWN_FLAG, KNOWN_FILE)
    .action(async (finding: string, { run, known: file, reason }: KnownOptions & { reason: string }) => {
      if (reason.trim() === '')
        throw new UsageError('--reason must not be empty. Say why the finding is acceptable.');
      const seen = (await saved()).findFinding(finding, run);
      changeKnown(file, (known) => {
        // A run that was cut short has not seen all that an earlier one did.
        const all = [seen, ...known.accepted.filter((each) => each.finding === finding)];
        const [steps, alsoBreaks, causedBy] = (['steps', 'alsoBreaks', 'causedBy'] as const).map((key) => [
          ...new Set(all.flatMap((each) => each[key] ?? [])),
        ]);
        known.accepted = [
          ...known.accepted.filter((each) => each.finding !== finding),
          { finding, steps: steps!, alsoBreaks: alsoBreaks!, causedBy, reason },
        ];
      });
      console.log(
        `Accepted in ${file}, for the faults that caused it in that run. Any other fault fails the run again.`,
      );
    });
}
