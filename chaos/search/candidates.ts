import type { Journal } from '../core/journal.js';
import type { Plan } from '../core/plan.js';
import type { Place } from '../faults/fault-kind.js';
import { FAULT_KINDS } from '../faults/kinds.js';
import { placesOf } from './places.js';

/** A plan that has yet to run, with the place of its last fault. */
export interface Candidate {
  plan: Plan;
  place: Place;
}

/** Every plan that adds one fault to a journal's plan. */
export function extend(journal: Journal, switches: Record<string, boolean> = {}): Candidate[] {
  const { input, faults } = journal.plan;
  return placesOf(journal).flatMap((place) =>
    FAULT_KINDS.filter((kind) => switches[kind.name] ?? !kind.optIn?.(place)).flatMap((kind) =>
      kind.variants(place).map((variant) => ({
        plan: { input, faults: [...faults, { kind: kind.name, at: place.at, ...variant }] },
        place,
      })),
    ),
  );
}
