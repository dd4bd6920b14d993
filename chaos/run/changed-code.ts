import { execa } from 'execa';
import { entriesOf, type Journal } from '../core/journal.js';
import { allUndos } from '../core/steps.js';

const WORD = /[\p{L}\p{N}_]+/gu;
/** Only the order of a search hangs on the answer, so git gets little time. */
const GIT = { reject: false, timeout: 5000, maxBuffer: 20e6 };

/**
 * The words in the functions that a pull request changes, or that the working tree has changed since it left the main
 * branch. Empty outside a repository.
 */
async function changedWords(): Promise<Set<string>> {
  // GitHub checks a pull request out as a merge into its base.
  const base = process.env.GITHUB_BASE_REF
    ? 'HEAD^1'
    : (await execa('git', ['merge-base', 'HEAD', 'origin/HEAD'], GIT)).stdout || 'HEAD';
  const flags = ['--no-ext-diff', '--no-color', '--function-context', '--unified=0'];
  const { stdout = '' } = await execa('git', ['diff', ...flags, base, '--'], GIT);
  // A hunk's header names the function before it.
  return new Set(stdout.replace(/^@@.*/gm, '').match(WORD));
}

/** The activities of these clean trials, and their compensations, that changed code names. None if that is all of them. */
export async function changedActivities(journals: Journal[]): Promise<string[]> {
  const words = await changedWords();
  const all = new Set(
    journals.flatMap((journal) => [
      ...entriesOf(journal, 'attempt-started').map(({ at }) => at.activity),
      ...allUndos(journal.steps),
    ]),
  );
  const named = [...all].filter((name) => name.match(WORD)?.every((word) => words.has(word)));
  return named.length < all.size ? named : [];
}
