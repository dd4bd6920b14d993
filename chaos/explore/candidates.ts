import type { Place } from '../faults/fault-kind.js';
import { FAULT_KINDS } from '../faults/kinds.js';
import type { Journal } from '../journal.js';
import { faultId } from '../plan.js';
import type { Fault, Plan } from '../plan.js';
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

/** The same for plans with the same faults, in whichever order. */
export function planKey({ input, faults }: Plan): string {
  return [input, ...faults.map(faultId).sort()].join(' ');
}

/** Every plan that lacks exactly one of the faults. */
export function withoutOne(plan: Plan): Plan[] {
  return plan.faults.map((fault: Fault) => ({
    ...plan,
    faults: plan.faults.filter((other) => other !== fault),
  }));
}
