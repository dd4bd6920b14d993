import { entriesOf, type Journal } from '../core/journal.js';
import { sideBySide } from './explain/explanation.js';
import type { Invariant } from './invariant.js';

const undoneSteps = ({ effects = [] }: Journal): string[] =>
  effects.flatMap(({ step, type }) => (type === 'undone' ? step : []));

/** A step follows from those that had ended when the workflow scheduled it, so parallel steps have no order. */
function undoneTooSoon(journal: Journal): { earlier: string; later: string } | undefined {
  const undone = undoneSteps(journal);
  const refused = entriesOf(journal, 'attempt-ended').flatMap(({ at, result }) =>
    result === 'refused' ? at.activity : [],
  );
  for (const later of new Set(undone)) {
    // The other compensations go ahead of one that was refused for good.
    if (refused.includes(journal.steps[later]!)) continue;
    const follows =
      entriesOf(journal, 'attempt-started').find(({ at }) => at.activity === later)?.follows ?? [];
    const earlier = undone.slice(0, undone.lastIndexOf(later)).find((step) => follows.includes(step));
    if (earlier) return { earlier, later };
  }
}

export const compensationOrder: Invariant = {
  name: 'compensation-order',
  description: 'Steps are undone in the reverse of the order in which they were done.',
  conclusive: true,
  evidence: (journal) => ({
    'compensation-order': undoneSteps(journal).length > 1 || 'no trial undid two steps',
  }),
  optIn: true,
  check(journal) {
    const { steps } = journal;
    const found = undoneTooSoon(journal);
    if (!found) return [];
    const { earlier, later } = found;
    return [
      {
        title: `${earlier} was undone while ${later}, which followed from it, still stood`,
        expected: `${steps[later]} before ${steps[earlier]}`,
        observed: undoneSteps(journal)
          .map((step) => steps[step])
          .join(', then '),
        cause: 'order',
      },
    ];
  },
  explain({ journal }) {
    const { earlier, later } = undoneTooSoon(journal)!;
    const [first, second] = [journal.steps[earlier]!, journal.steps[later]!];
    return {
      result: `${first} undid ${earlier} while ${later}, which came after it, was still in effect.`,
      activity: first,
      why: sideBySide(journal, first, second)
        ? 'The workflow starts its compensations all at once, so they end in any order.'
        : 'The workflow runs its compensations in the order of the steps, from first to last, and not in reverse.',
      fix: `Run the compensations one at a time, the latest step's first, so that ${second} has ended before ${first} starts.`,
    };
  },
};
