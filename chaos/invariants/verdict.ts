import { entriesOf, hasFired, type Journal } from '../core/journal.js';
import { describePlan, sameAttempt, type Point } from '../core/plan.js';
import type { Verdict } from '../core/verdict.js';
import type { Invariant } from './invariant.js';
import { atRest, judge } from './judge.js';

function reached(journal: Journal, index: number): boolean {
  const has = (type: 'fault-struck' | 'fault-moot'): boolean =>
    entriesOf(journal, type).some(({ fault }) => fault === index);
  return has('fault-struck') && !has('fault-moot');
}

/** A call that was made in place of the planned one, with one part of its path changed: an id not seen as one. */
function renamed(journal: Journal, planned: Point): string | undefined {
  const parts = planned.call?.split('/') ?? [];
  const made = entriesOf(journal, 'call').flatMap(({ at }) => (sameAttempt(at, planned) ? at.call! : []));
  if (made.includes(planned.call ?? '')) return undefined;
  return made.find((name) => {
    const other = name.split('/');
    return (
      other.length === parts.length &&
      other[0] === parts[0] &&
      other.filter((part, index) => part !== parts[index]).length === 1
    );
  });
}

const inconclusive = (reason: string): Verdict => ({ verdict: 'inconclusive', reason, violations: [] });

/** By the invariants alone, whether or not the faults fired. */
export function judged(journal: Journal, invariants: Invariant[]): Verdict {
  const { violations, undecided } = judge(journal, invariants);
  if (violations.length > 0) return { verdict: 'violated', violations };
  if (undecided.length > 0) return inconclusive(undecided.join('; '));
  if (!atRest(journal).effects || journal.second?.outcome === 'unfinished')
    return inconclusive('the saga never came to rest');
  return { verdict: 'passed', violations };
}

export function verdictOf(journal: Journal, invariants: Invariant[]): Verdict {
  const verdict = judged(journal, invariants);
  const missed = journal.plan.faults.findIndex((_, index) => !hasFired(journal, index));
  if (verdict.verdict !== 'passed' || missed < 0) return verdict;
  const fault = describePlan(journal.plan)[missed]!;
  if (reached(journal, missed)) return inconclusive(`no symptom was seen of ${fault}`);

  const other = renamed(journal, journal.plan.faults[missed]!.at);
  if (other)
    return inconclusive(
      `${fault} missed, as this trial called ${other} instead. If an id differs, make it from the trial's`,
    );
  return {
    verdict: 'skipped',
    reason: `the trial never came to ${fault}, or left it nothing to hit`,
    violations: [],
  };
}
