import { entriesOf, type Journal } from '../core/journal.js';
import type { Violation } from '../core/verdict.js';
import type { Invariant } from './invariant.js';

export interface Judgement {
  violations: Violation[];
  undecided: string[];
}

export function judge(journal: Journal, invariants: Invariant[]): Judgement {
  const undecided = entriesOf(journal, 'disturbed').map(({ reason }) => reason);
  if (undecided.length > 0) return { violations: [], undecided };

  const violations: Violation[] = [];
  const broken: Invariant[] = [];
  for (const invariant of invariants) {
    const result = invariant.check(journal);
    if (!Array.isArray(result)) {
      undecided.push(`${invariant.name}: ${result.undecided}`);
      continue;
    }
    for (const { explainedBy, ...breach } of result) {
      const followsFrom = broken.find(
        ({ name, explains }) =>
          explains?.includes(invariant.own ? 'own' : invariant.name) || explainedBy?.includes(name),
      )?.name;
      const message = `${breach.title}: expected ${breach.expected}, observed ${breach.observed}`;
      violations.push({ invariant: invariant.name, message, ...breach, followsFrom });
    }
    if (result.length > 0) broken.push(invariant);
  }
  return { violations, undecided };
}
