import { groupBy } from '../core/group-by.js';
import { pointId } from '../core/plan.js';
import type { Random } from '../core/random.js';
import { kindOf } from '../faults/kinds.js';
import type { Candidate } from './candidates.js';

export type Order = (candidates: Candidate[], random: Random) => Candidate[];

/** What a plan does, wherever it does it. */
function style({ plan, place }: Candidate): string {
  const faults = plan.faults.map(({ kind, side, mode, outage }) => [kind, side, mode, outage].join());
  return [...faults, place.type, place.role, place.model ?? false].join(' ');
}

/** Lower goes first. */
function urgency({ plan, place }: Candidate): number {
  const unknown = plan.faults.filter((fault) => kindOf(fault).unknownOutcome?.(fault)).length;
  // A model's errors and bad answers are what an agent meets every day.
  if (place.model && kindOf(plan.faults.at(-1)!).rewrites) return -3;
  return -2 * unknown + (place.role === 'other' ? 1 : 0);
}

export function firstOfEachKind<T extends Candidate>(candidates: T[]): T[] {
  return [...groupBy(candidates, ({ plan }) => plan.faults.at(-1)!.kind).values()].map(([first]) => first);
}

/**
 * Orders plans of one depth so that any prefix is a good sample. It goes in rounds, each with one plan of
 * every style; the first plan of each kind comes before them all. In a round, unknown outcomes come first; each style takes the point covered least so far.
 */
export const prioritise: Order = (candidates, random) => {
  // Plans are taken from the end, and an attempt that had an effect has more that can go wrong.
  const shuffled = random
    .shuffled(candidates)
    .sort((a, b) => Number(a.place.succeeded) - Number(b.place.succeeded));
  let styles = random
    .shuffled([...groupBy(shuffled, style).values()])
    .sort((a, b) => urgency(a[0]) - urgency(b[0]))
    .map((plans) => groupBy(plans, ({ place }) => pointId(place.at)));

  const covered = new Map<string, number>();
  const ordered: Candidate[] = [];
  for (; styles.length > 0; styles = styles.filter(({ size }) => size > 0)) {
    for (const byPoint of styles) {
      const point = [...byPoint.keys()].reduce((a, b) =>
        (covered.get(b) ?? 0) < (covered.get(a) ?? 0) ? b : a,
      );
      const plans = byPoint.get(point)!;
      ordered.push(plans.pop()!);
      if (plans.length === 0) byPoint.delete(point);
      covered.set(point, (covered.get(point) ?? 0) + 1);
    }
  }
  const firsts = new Set(firstOfEachKind(ordered));
  return [...firsts, ...ordered.filter((candidate) => !firsts.has(candidate))];
};
