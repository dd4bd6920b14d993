import { UsageError } from '../core/errors.js';
import { nearest } from '../core/nearest.js';
import { suiteInput, trialId, type Plan } from '../core/plan.js';
import { kindOf } from '../faults/kinds.js';
import type { Known } from '../store/known-file.js';
import type { LoadedSuite } from '../suite/read-suite.js';

/** The plans that the user asked for by name. */
export function namedPlans(saved: Known['pinned'], { name, source, inputs: given }: LoadedSuite): Plan[] {
  const plans = saved.flatMap(({ suite, plan }) => (suite === name ? plan : []));
  const inputs = Object.keys(given);
  for (const plan of plans) {
    const input = suiteInput(plan);
    if (!inputs.includes(input))
      throw new UsageError(
        `${source} has no input "${input}", which a saved plan uses.${nearest(input, inputs)}`,
      );
    plan.faults.forEach(kindOf);
    const second = plan.faults.find(({ kind }) => kind === 'second-saga');
    if (second && !inputs.includes(second.mode ?? ''))
      throw new UsageError(
        `${source} has no input "${second.mode}", which a saved plan runs as its second saga.`,
      );
  }
  return [...new Map(plans.map((plan) => [trialId(name, plan), plan])).values()];
}
