import { entriesOf } from '../core/journal.js';
import { NOT_DETERMINISTIC } from './explain/explain-terminates.js';
import { quoted } from './explain/explanation.js';
import type { Invariant } from './invariant.js';

export const replays: Invariant = {
  name: 'replays',
  description:
    "The saga's history replays on the workflow's own code, which shows that the code is deterministic.",
  conclusive: true,
  explains: ['terminates', 'recovers'],
  check: (journal) =>
    entriesOf(journal, 'replay-failed').map(({ error }) => ({
      title: "the history does not replay on the workflow's own code",
      expected: 'the same commands again',
      observed: error,
      cause: 'replay',
    })),
  explain: ({ breach }) => ({
    result: `Replaying the saga's history on the same code failed with ${quoted(breach.observed)}.`,
    ...NOT_DETERMINISTIC,
  }),
};
