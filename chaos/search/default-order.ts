import type { Switches } from '../core/fault-settings.js';
import { groupBy } from '../core/group-by.js';
import { entriesOf } from '../core/journal.js';
import { sameOccurrence } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { kindOf } from '../faults/kinds.js';
import { childrenOf, type Candidate } from './candidates.js';
import type { TrialRunner } from './trial-runner.js';

export const SINGLES = 'single faults';

export const PAIRS = 'a failed step and a fault in a compensation';

/** Slow plans all start within this share of a search. */
const SLOW_SHARE = 0.4;

export function failsStep({ plan: { faults }, place }: Candidate): boolean {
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
  switches?: Switches,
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

/** A trial that mostly waits would keep an idle machine waiting too, if it started last. */
export function slowOnesSooner<T extends Candidate>(plans: T[]): T[] {
  const isSlow = ({ plan: { faults } }: T): boolean =>
    Boolean(faults.at(-1)!.outage ?? kindOf(faults.at(-1)!).timeoutMs);
  return plans
    .map((each, index) => ({ each, place: isSlow(each) ? index * SLOW_SHARE : index }))
    .sort((a, b) => a.place - b.place)
    .map(({ each }) => each);
}

export function changedFirst<T extends Candidate>(plans: T[], changed: string[] = []): T[] {
  const place = ({ place }: T): number => Number(!changed.includes(place.at.activity));
  return changed.length > 0 ? plans.toSorted((a, b) => place(a) - place(b)) : plans;
}
