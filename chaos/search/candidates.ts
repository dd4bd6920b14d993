import { UsageError } from '../core/errors.js';
import type { Switches } from '../core/fault-settings.js';
import type { Journal } from '../core/journal.js';
import { planKey, type Plan } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { isDecided } from '../core/verdict.js';
import type { Place } from '../faults/fault-kind.js';
import { FAULT_KINDS, isOn } from '../faults/kinds.js';
import { placesOf } from './places.js';
import type { TrialRunner } from './trial-runner.js';

const MOST_PLANS = 2_000_000;

/** A plan that has yet to run, with the place of its last fault. */
export interface Candidate {
  plan: Plan;
  place: Place;
  /** The trial to whose plan it adds that fault. */
  from?: Trial;
}

/** Every plan that adds one fault to a journal's plan. */
export function extend(journal: Journal, switches: Switches = {}): Candidate[] {
  const { input, faults } = journal.plan;
  return placesOf(journal).flatMap((place) =>
    FAULT_KINDS.filter((kind) => isOn(kind, place, switches)).flatMap((kind) =>
      kind.variants(place).map((variant) => ({
        plan: { input, faults: [...faults, { kind: kind.name, at: place.at, ...variant }] },
        place,
      })),
    ),
  );
}

/** Every plan that adds one fault to any of these trials' plans, each once. */
export function childrenOf(
  parents: Trial[],
  runner: Pick<TrialRunner, 'journal'>,
  switches?: Switches,
): Candidate[] {
  const candidates = new Map<string, Candidate>();
  for (const parent of parents.filter(isDecided)) {
    for (const candidate of extend(runner.journal(parent), switches)) {
      const key = planKey(candidate.plan);
      if (!candidates.has(key)) candidates.set(key, { ...candidate, from: parent });
    }
    if (candidates.size > MOST_PLANS)
      throw new UsageError(
        `The next depth has over ${MOST_PLANS} plans. Lower --depth, and go on with --sample.`,
      );
  }
  return [...candidates.values()];
}
