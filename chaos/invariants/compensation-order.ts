import type { Journal } from '../core/journal.js';
import { undosOf } from '../core/steps.js';
import { accountOf } from '../operations/account.js';
import { attemptsOf } from '../operations/operation.js';
import { rowsOf } from '../operations/rows.js';
import { sideBySide } from './explain/explanation.js';
import type { Invariant } from './invariant.js';

const undoneSteps = (journal: Journal): string[] =>
  rowsOf(journal).flatMap(({ step, type }) => (type === 'undone' ? step : []));

const undoOf = ({ steps }: Journal, step: string): string => undosOf(steps, step)[0] ?? `the undo of ${step}`;

/** A step follows from those that had ended when the workflow scheduled it, so parallel steps have no order. */
function undoneTooSoon(journal: Journal): { earlier: string; later: string } | undefined {
  const { byActivity } = accountOf(journal);
  const undone = undoneSteps(journal);
  for (const later of new Set(undone)) {
    // The other compensations go ahead of one that was refused for good.
    if (
      attemptsOf(byActivity.get(undoOf(journal, later)) ?? []).some(
        ({ ended }) => ended?.result === 'refused',
      )
    )
      continue;
    const follows = byActivity.get(later)?.[0]!.follows ?? [];
    const earlier = undone
      .slice(0, undone.lastIndexOf(later))
      .find((step) => follows.includes(step) && undoOf(journal, step) !== undoOf(journal, later));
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
    const found = undoneTooSoon(journal);
    if (!found) return [];
    const { earlier, later } = found;
    return [
      {
        title: `${earlier} was undone while ${later}, which followed from it, still stood`,
        expected: `${undoOf(journal, later)} before ${undoOf(journal, earlier)}`,
        observed: undoneSteps(journal)
          .map((step) => undoOf(journal, step))
          .join(', then '),
        cause: 'order',
      },
    ];
  },
  explain({ journal }) {
    const { earlier, later } = undoneTooSoon(journal)!;
    const [first, second] = [undoOf(journal, earlier), undoOf(journal, later)];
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
