import { activitiesIn } from '../core/steps.js';
import type { Suite } from '../suite/suite.js';

/** Where no ledger speaks for an activity, the services' own answers to its writes are the evidence. */
export function needsWire({ effects, steps, reads }: Suite, activity: string): boolean {
  return !effects || !(activitiesIn(steps).includes(activity) || reads?.includes(activity));
}
