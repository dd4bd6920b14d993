import { entriesOf } from '../core/journal.js';
import { explainTerminates } from './explain/explain-terminates.js';
import type { Invariant } from './invariant.js';

export const terminates: Invariant = {
  name: 'terminates',
  description: 'The saga comes to an end, or waits visibly for an operator.',
  explains: ['delivered', 'recovers'],
  check: (journal) =>
    entriesOf(journal, 'stuck').map(({ cause, reason }) => ({
      title: 'the saga never ended',
      expected: 'an end, or a saga parked for an operator',
      observed: reason,
      cause,
    })),
  explain: explainTerminates,
};
