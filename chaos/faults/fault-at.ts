import { pointId, sameOccurrence, type Fault, type Point } from '../core/plan.js';
import { kindOf } from './kinds.js';

/** An outage that has to heal does not try to outlast a longer policy than this. */
const MOST_ATTEMPTS = 20;
const SHORTEST_OUTAGE = 4;

/**
 * How many attempts an outage hits. It uses up a bounded policy. One with no limit would never let it end,
 * so there it outlasts the most patient bounded policy seen in the trial, and then heals.
 */
export function outageLength(own: number | undefined, seen: (number | undefined)[]): number {
  const bounded = (limit: number | undefined): limit is number =>
    limit !== undefined && limit <= MOST_ATTEMPTS;
  return own ?? Math.max(SHORTEST_OUTAGE, ...seen.filter(bounded).map((limit) => limit + 1));
}

/** The index of the fault that lands on a call or, given `edge`, on that edge of an attempt. Else -1. */
export function faultAt(
  faults: Fault[],
  at: Point,
  edge: 'before' | 'after' | undefined,
  outage: number,
): number {
  return faults.findIndex((fault) => {
    if (fault.second) return false;
    const since = at.attempt - fault.at.attempt;
    const { persists, endless, rewrites, target } = kindOf(fault);
    if (target === 'deploy') return false;
    const sameCall = fault.at.activity === at.activity && fault.at.call === at.call;
    if (endless) return sameCall && (at.occurrence - fault.at.occurrence || since) >= 0;
    const lasts = persists && at.event ? Infinity : (fault.outage ?? persists) ? outage : (fault.times ?? 1);
    if (!sameOccurrence(fault.at, at) || since < 0 || since >= lasts) return false;
    // A service that is failing fails a client's own retries too.
    if (rewrites && fault.outage) return sameCall && at.nth! >= (fault.at.nth ?? 1);
    return pointId({ ...fault.at, attempt: at.attempt }) === pointId(at) && (!edge || fault.side === edge);
  });
}
