import { entriesOf } from '../core/journal.js';
import type { Invariant } from './invariant.js';

/** Sees the worker's pg connections, and HTTP calls that never ended. */
export const noLeak: Invariant = {
  name: 'no-leak',
  evidence: (journal) => ({
    'no-leak':
      entriesOf(journal, 'call').some(({ protocol }) => protocol !== 'tcp') || 'no HTTP or pg call was seen',
  }),
  explains: ['recovers'],
  check(journal) {
    const leaks = new Map(entriesOf(journal, 'leak').map(({ what, activity }) => [what, activity]));
    return [...leaks].map(([what, activity]) => ({
      title: `${activity} leaked a connection`,
      expected: 'every connection idle or closed',
      observed: what,
      cause: what,
    }));
  },
};
