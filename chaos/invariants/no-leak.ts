import { entriesOf } from '../core/journal.js';
import type { Invariant } from './invariant.js';

/** Sees the worker's pg connections, and HTTP calls that never ended. */
export const noLeak: Invariant = {
  name: 'no-leak',
  description: 'When the saga is over, no connection is left busy or in an open transaction.',
  evidence(journal) {
    const calls = entriesOf(journal, 'call').filter(({ protocol }) => protocol !== 'tcp');
    const unseen = calls.flatMap(({ onWire, protocol }) =>
      onWire ? [[`no-leak.${protocol}`, "this client's connections cannot be seen into"] as const] : [],
    );
    return {
      'no-leak': calls.some(({ onWire }) => !onWire) || 'no HTTP or pg call was seen',
      ...Object.fromEntries(unseen),
    };
  },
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
