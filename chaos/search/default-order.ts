import { groupBy } from '../core/group-by.js';
import { entriesOf } from '../core/journal.js';
import { sameOccurrence } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { isExclusive, kindOf } from '../faults/kinds.js';
import { childrenOf, type Candidate } from './candidates.js';
import type { TrialRunner } from './trial-runner.js';

export const SINGLES = 'single faults';

export const PAIRS = 'a failed step and a fault in a compensation';

const SINGLES_TO_A_PAIR = 3;
const WAVE = 16;

function failsStep({ plan: { faults }, place }: Candidate): boolean {
  return (
    (place.role === 'step' || place.role === 'read') &&
    Boolean(kindOf(faults[0]!).failsStep?.(faults[0]!, place))
  );
}

/** The plans that make a step fail, the last step's first: the later a step fails, the more there is to undo. */
export function failuresFromLast<T extends Candidate>(due: T[], inOrder: Candidate[]): T[] {
  const failures = new Map(due.filter(failsStep).map((each) => [each.plan, each]));
  const byInput = groupBy(inOrder, ({ plan }) => plan.input);
  return [...byInput.values()].flatMap((own) =>
    own.reverse().flatMap(({ plan }) => failures.get(plan) ?? []),
  );
}

/** Each fault in the compensations that these failures set off. Those that run with no fault have their single faults. */
export function pairsOf(
  failures: Trial[],
  clean: Trial[],
  runner: Pick<TrialRunner, 'journal'>,
  switches?: Record<string, boolean>,
): Candidate[] {
  return clean.flatMap((trial) => {
    const ranAnyway = entriesOf(runner.journal(trial), 'attempt-started');
    const failed = failures.filter(({ plan }) => plan.input === trial.plan.input);
    return childrenOf(failed, runner, switches).filter(
      ({ place }) =>
        place.role === 'compensation' && !ranAnyway.some(({ at }) => sameOccurrence(at, place.at)),
    );
  });
}

/** `plans`, and the first of `others` that can run beside them. */
export function filledWave<T extends Candidate>(plans: T[], others: T[]): T[] {
  const beside = others.filter((each) => !plans.includes(each) && !isExclusive(each.plan));
  return [...plans, ...beside.slice(0, Math.max(0, WAVE - plans.length))];
}

/** `singles` begins with one plan of each kind. The pairs go among those that follow. */
export function mix<T extends Candidate>(singles: T[], pairs: T[]): T[] {
  const kinds = new Set(singles.map(({ plan }) => plan.faults[0]!.kind)).size;
  const left = [...pairs];
  return [
    ...singles.flatMap((single, index) => [
      single,
      ...left.splice(0, Number(index >= kinds && index % SINGLES_TO_A_PAIR === 0)),
    ]),
    ...left,
  ];
}
