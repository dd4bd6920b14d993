import { groupBy } from '../core/group-by.js';
import { entriesOf, type Journal } from '../core/journal.js';
import type { Doubt } from '../core/question.js';
import type { Violation } from '../core/verdict.js';
import type { Invariant } from './invariant.js';
import { standInDoubts } from './stand-in-doubts.js';

export interface Judgement {
  violations: Violation[];
  undecided: string[];
  doubts: Doubt[];
}

/** Events that were read in mid-saga say nothing of how it would have ended. */
export function atRest(journal: Journal): Journal {
  return journal.outcome === 'unfinished' && journal.events ? { ...journal, events: undefined } : journal;
}

function distinct(doubts: Doubt[]): Doubt[] {
  return [...groupBy(doubts, ({ topic, about }) => `${topic} ${about}`).values()].map(([first]) => first);
}

export function judge(journal: Journal, invariants: Invariant[]): Judgement {
  const undecided = entriesOf(journal, 'disturbed').map(({ reason }) => reason);
  const disturbed = undecided.length > 0;

  const violations: Violation[] = [];
  const broken: Invariant[] = [];
  const doubts = standInDoubts(journal);
  for (const invariant of invariants) {
    if (disturbed && !invariant.conclusive) continue;
    const result = invariant.check(invariant.conclusive ? journal : atRest(journal));
    doubts.push(
      ...(invariant.doubts?.(journal) ?? []).map((doubt) => ({ ...doubt, invariant: invariant.name })),
    );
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
  if (!journal.second) return { violations, undecided, doubts: distinct(doubts) };
  const second = judge(journal.second, invariants);
  const isNew = ({ invariant, cause }: Violation): boolean =>
    !violations.some((each) => each.invariant === invariant && each.cause === cause);
  return {
    violations: [
      ...violations,
      ...second.violations.filter(isNew).map((each) => ({ ...each, inSecond: true as const })),
    ],
    undecided: [...undecided, ...second.undecided],
    doubts: distinct([...doubts, ...second.doubts]),
  };
}
