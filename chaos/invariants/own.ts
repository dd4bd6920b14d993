import { entriesOf } from '../core/journal.js';
import type { Invariant } from './invariant.js';

/** One of the suite's. It may query the world, so it runs as the trial ends and leaves its answer in the journal. */
export function ownInvariant(name: string): Invariant {
  return {
    name,
    description: 'This is a check that the suite itself defines, under `invariants`.',
    own: true,
    evidence: ({ effects }) => ({ [name]: effects !== undefined || 'no saga came to rest' }),
    check: (journal) =>
      entriesOf(journal, 'own-invariant-failed')
        .filter(({ invariant }) => invariant === name)
        .map(({ message }) => ({
          title: `"${name}" does not hold`,
          expected: name,
          observed: message,
          cause: 'own',
        })),
  };
}
