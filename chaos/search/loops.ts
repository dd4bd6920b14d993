import { planKey, type Fault } from '../core/plan.js';
import { lastFault, operationOf, type Due } from './due.js';
import { faultForm } from './operation-state.js';
import { operationId } from './outline.js';

/** It shows a missing idempotency key, and ten of them share a trial, so every round gets it. */
const isPlainRetry = ({ kind, side, outage }: Fault): boolean =>
  kind === 'fail' && side === 'after' && !outage;

/** Keeps the first, the middle and the last round of each loop. A plan for any other becomes `alike` to the middle's. */
export function withoutOtherRounds(dues: Due[]): Due[] {
  const keyAt = (due: Due, operation: string): string => {
    const earlier = planKey({ ...due.plan, faults: due.plan.faults.slice(0, -1) });
    return `${earlier} ${operation} ${faultForm(lastFault(due))}`;
  };
  const middles = new Map(
    dues.flatMap((due) =>
      operationOf(due)?.round === 'middle' ? [[keyAt(due, operationId(lastFault(due).at)), due]] : [],
    ),
  );
  return dues.filter((due) => {
    const like = isPlainRetry(lastFault(due)) ? undefined : operationOf(due)?.like;
    const middle = like === undefined ? undefined : middles.get(keyAt(due, like));
    if (middle) (middle.alike ??= []).push(due);
    return !middle;
  });
}
