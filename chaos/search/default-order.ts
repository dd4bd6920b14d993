import { groupBy } from '../core/group-by.js';
import { attemptId } from '../core/plan.js';
import { isExclusive, kindOf } from '../faults/kinds.js';
import type { Candidate } from './candidates.js';

export const SINGLES = 'single faults';

export const PAIRS = 'a failed step and a fault in a compensation';

const SINGLES_TO_A_PAIR = 3;
const WAVE = 16;

export function failsStep({ plan: { faults }, place }: Candidate): boolean {
  return (
    (place.role === 'step' || place.role === 'read') &&
    Boolean(kindOf(faults[0]!).failsStep?.(faults[0]!, place))
  );
}

/** The failures of each of an input's steps, the last step's first: the later a step fails, the more there is to undo. */
export function failuresByStep<T extends Candidate>(
  failures: T[],
  inOrder: Candidate[],
  input?: string,
): T[][] {
  const own = inOrder.flatMap(({ plan, place }) =>
    plan.input === input && place.role === 'step' ? failures.filter((each) => each.plan === plan) : [],
  );
  return [...groupBy(own.reverse(), ({ place }) => attemptId(place.at)).values()];
}

/** `plans`, and the first of `others` that can run beside them. */
export function filledWave<T extends Candidate>(plans: T[], others: T[]): T[] {
  const beside = others.filter((each) => !plans.includes(each) && !isExclusive(each.plan));
  return [...plans, ...beside.slice(0, Math.max(0, WAVE - plans.length))];
}

export function mix<T>(singles: T[], pairs: T[]): T[] {
  const left = [...pairs];
  return [
    ...singles.flatMap((single, index) => [
      single,
      ...left.splice(0, Number(index % SINGLES_TO_A_PAIR === 0)),
    ]),
    ...left,
  ];
}
