import { entriesOf } from '../core/journal.js';
import { explainAlive } from './explain/explain-alive.js';
import type { Invariant } from './invariant.js';

export const alive: Invariant = {
  name: 'alive',
  description: 'No worker, relay or consumer crashes or stops taking work because of a fault.',
  conclusive: true,
  explains: ['no-leak', 'terminates', 'delivered', 'recovers'],
  check(journal) {
    const expected = 'a process that carries on';
    const [crash] = entriesOf(journal, 'worker-crashed');
    // Up to the colon: what follows is the particular error, which varies with the fault.
    if (crash)
      return [
        {
          title: `${crash.who ?? 'the worker'} died`,
          expected,
          observed: crash.error,
          cause: crash.error.split(':')[0]!,
        },
      ];
    const [starved] = entriesOf(journal, 'worker-starved');
    return starved
      ? [{ title: 'the worker was starved', expected, observed: starved.reason, cause: 'starved' }]
      : [];
  },
  explain: explainAlive,
};
