import { entriesOf } from '../core/journal.js';
import { explainTerminates } from './explain/explain-terminates.js';
import { faultOf } from './explain/explanation.js';
import type { Invariant } from './invariant.js';

export const terminates: Invariant = {
  name: 'terminates',
  description: 'The saga comes to an end, or waits visibly for an operator.',
  explains: ['delivered', 'recovers'],
  check(journal) {
    const stuck = entriesOf(journal, 'stuck');
    const pending = faultOf(journal, 'pending-reply');
    if (pending && stuck[0]?.cause === 'silent/workflow')
      return {
        undecided: `once ${pending.at.call} was "pending", the saga waited for a message that only the real service could send. Leave that call out of pending-reply`,
      };
    return stuck.map(({ cause, reason }) => ({
      title: 'the saga never ended',
      expected: 'an end, or a saga parked for an operator',
      observed: reason,
      cause,
    }));
  },
  explain: explainTerminates,
};
