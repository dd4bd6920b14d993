// The reasons for which a search does not run a plan that it has come to.
import { createHash } from 'node:crypto';
import { planKey, pointId, trialId, withoutOne, type Plan } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { hasTiming, mayLeadTo } from './orders.js';

export interface Narrowing {
  suite: string;
  grep?: string;
  shard?: [index: number, count: number];
}

export function isWanted(plan: Plan, { suite, grep, shard }: Narrowing): boolean {
  const id = trialId(suite, plan);
  // The plans that lead to the one asked for have to run, or its points are never found.
  if (grep !== undefined && !id.includes(grep) && !grep.startsWith(`${id}+`) && !mayLeadTo(plan, id, grep))
    return false;
  if (!shard) return true;
  // Whatever the input, so that one input's trial can cover another's plan.
  const first = `${pointId(plan.faults[0]!.at)}/${plan.faults[0]!.kind}`;
  return createHash('sha256').update(first).digest().readUInt32BE() % shard[1] === shard[0] - 1;
}

/** `known` has the trials so far, by their plans' keys. */
export function containsFailing(plan: Plan, known: Map<string, Trial>): boolean {
  return withoutOne(plan).some((part) => {
    const { verdict, raced } = known.get(planKey(part)) ?? {};
    // A hold makes certain what a race left to chance.
    const settlesRace = raced && hasTiming(plan.faults);
    return (verdict === 'violated' && !settlesRace) || containsFailing(part, known);
  });
}
