import type { Command } from 'commander';
import { UsageError } from '../core/errors.js';
import type { Finding } from '../core/finding.js';
import { trialId } from '../core/plan.js';
import { inWords, printable } from '../core/printable.js';
import type { Question } from '../core/question.js';
import { changeKnown, KNOWN_FILE, type Known } from '../store/known-file.js';
import { RUN_FLAG } from './common-options.js';

type KnownOptions = { run?: string; known: string };

export const KNOWN_FLAG = [
  '--known <file>',
  'the file of pinned plans, and accepted findings and questions',
] as const;

const saved = (): Promise<typeof import('../run/saved-run.js')> => import('../run/saved-run.js');

/** A run that was cut short has not seen all that an earlier one did, so each acceptance adds to the last. */
function union<Key extends string>(all: Partial<Record<Key, string[]>>[], key: Key): string[] {
  return [...new Set(all.flatMap((each) => each[key] ?? []))];
}

function acceptFinding(known: Known, seen: Finding, reason: string): void {
  const all = [seen, ...known.accepted.filter(({ finding }) => finding === seen.id)];
  const [steps, alsoBreaks, causedBy] = [
    union(all, 'steps'),
    union(all, 'alsoBreaks'),
    union(all, 'causedBy'),
  ];
  known.accepted = [
    ...known.accepted.filter(({ finding }) => finding !== seen.id),
    { finding: seen.id, steps, alsoBreaks, causedBy, reason },
  ];
}

function acceptQuestion(known: Known, seen: Question, reason: string): void {
  const { acceptedQuestions = [] } = known;
  const all = [seen, ...acceptedQuestions.filter(({ question }) => question === seen.id)];
  known.acceptedQuestions = [
    ...acceptedQuestions.filter(({ question }) => question !== seen.id),
    { question: seen.id, about: union(all, 'about'), steps: seen.steps && union(all, 'steps'), reason },
  ];
}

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
      const { found } = (await import('../run/find-saga.js')).findSaga(id, options.run);
      const { suite, plan } = found;
      changeKnown(options.known, (known) => {
        known.pinned = [
          ...known.pinned.filter((each) => trialId(each.suite, each.plan) !== found.id),
          { suite, plan },
        ];
      });
      console.log(`Pinned in ${options.known}. Every run of ${suite} now tries this plan first.`);
    });

  program
    .command('accept')
    .summary('keep showing a finding or a question, but stop it from failing the run')
    .description(
      'Records in the known file that you can live with a finding. Later runs still show it, but pass. They fail again if it shows at another step, breaks another invariant, or is caused by another fault.\n\n' +
        'For a question, it takes the harmless answer. The question is open again if it comes to name another activity or call.',
    )
    .argument('<id>', 'the id of the finding or question, as printed beside "Finding id" or "Question id"')
    .requiredOption('--reason <text>', 'why you accept it; reports show this with it')
    .addHelpText(
      'after',
      '\nExample:\n  npx saga-chaos accept trip/once/sendemail --reason "A second email does no harm"',
    )
    .option(...RUN_FLAG)
    .option(...KNOWN_FLAG, KNOWN_FILE)
    .action(async (id: string, { run, known: file, reason }: KnownOptions & { reason: string }) => {
      if (reason.trim() === '') throw new UsageError('--reason must not be empty. Say why it is acceptable.');
      const all = (await saved()).findAcceptable(id, run);
      changeKnown(file, (known) => {
        for (const seen of all)
          if ('about' in seen) acceptQuestion(known, seen, reason);
          else acceptFinding(known, seen, reason);
      });
      const about = union(
        all.filter((seen) => 'about' in seen),
        'about',
      );
      const scope =
        about.length > 0
          ? `${inWords(about)}. Any other activity or call opens the question again`
          : 'the faults that were seen to cause it. Any other fault fails the run again';
      console.log(printable(`Accepted in ${file}, for ${scope}.`));
    });
}
