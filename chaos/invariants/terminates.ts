import { entriesOf } from '../core/journal.js';
import type { Invariant } from './invariant.js';

export const terminates: Invariant = {
  name: 'terminates',
  explains: ['delivered', 'recovers'],
  check: (journal) =>
    entriesOf(journal, 'stuck').map(({ cause, reason }) => ({
      title: 'the saga never ended',
      expected: 'an end, or a saga parked for an operator',
      observed: reason,
      cause,
    })),
};
