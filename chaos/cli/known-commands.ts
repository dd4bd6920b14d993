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
    .description("have every run of a trial's suite try its plan first")
    .argument('<trial>', "the trial's id")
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
      console.log(`Pinned in ${options.known}.`);
    });

  program
    .command('accept')
    .description('keep showing a finding, but stop it from failing the run')
    .argument('<finding>', "the finding's id")
    .requiredOption('--reason <text>', 'why it is acceptable')
    .option(...RUN_FLAG)
    .option(...KNOWN_FLAG, KNOWN_FILE)
    .action(async (finding: string, { run, known: file, reason }: KnownOptions & { reason: string }) => {
      if (reason.trim() === '') throw new UsageError('--reason must not be empty');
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
