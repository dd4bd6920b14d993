import { entriesOf } from '../core/journal.js';
import type { Invariant } from './invariant.js';

/** A step follows from those that had ended when the workflow scheduled it, so parallel steps have no order. */
export const compensationOrder: Invariant = {
  name: 'compensation-order',
  description: 'Steps are undone in the reverse of the order in which they were done.',
  conclusive: true,
  evidence: ({ effects = [] }) => ({
    'compensation-order':
      effects.filter(({ type }) => type === 'undone').length > 1 || 'no trial undid two steps',
  }),
  optIn: true,
  check(journal) {
    const { effects = [], steps } = journal;
    const undone = effects.flatMap(({ step, type }) => (type === 'undone' ? step : []));
    const refused = entriesOf(journal, 'attempt-ended').flatMap(({ at, result }) =>
      result === 'refused' ? at.activity : [],
    );

    for (const later of new Set(undone)) {
      // The other compensations go ahead of one that was refused for good.
      if (refused.includes(steps[later]!)) continue;
      const follows =
        entriesOf(journal, 'attempt-started').find(({ at }) => at.activity === later)?.follows ?? [];
      const earlier = undone.slice(0, undone.lastIndexOf(later)).find((step) => follows.includes(step));
      if (!earlier) continue;
      return [
        {
          title: `${earlier} was undone while ${later}, which followed from it, still stood`,
          expected: `${steps[later]} before ${steps[earlier]}`,
          observed: undone.map((step) => steps[step]).join(', then '),
          cause: 'order',
        },
      ];
    }
    return [];
  },
};
