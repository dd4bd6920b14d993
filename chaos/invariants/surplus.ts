// What a saga that completed left beyond what its clean trial did, although the workflow was told of no trouble.
import type { Journal } from '../core/journal.js';
import { accountOf } from '../operations/account.js';
import { contentOf } from '../operations/baseline.js';
import {
  boundsOf,
  effectsOf,
  metFault,
  runsOf,
  swallowedCall,
  isNamed,
  type Effect,
} from '../operations/operation.js';
import { byThing, type Step } from '../operations/steps.js';
import { excessIn } from './excess.js';
import { fallbacksIn } from './required.js';

export interface Surplus {
  step: Step;
  /** All of one thing. */
  effects: Effect[];
  expected: number;
  /** `recovery`: the activity that met the fault made a write of another kind. `content`: it sent something else. */
  form: 'count' | 'recovery' | 'content';
}

function surplusOf(journal: Journal, step: Step, swallowed: boolean): Surplus[] {
  const { done, things } = accountOf(journal).baseline!;
  if (step.basis === 'ledger') {
    const expected = done.filter((each) => each === step.name).length;
    return step.standing.length > expected ? [{ step, effects: step.standing, expected, form: 'count' }] : [];
  }
  const wasRetried = accountOf(journal).operations.some((each) => runsOf(each) > 1);
  const repeated = excessIn(journal).flatMap(({ activity, effects }) =>
    activity === step.name ? effects[0]!.thing : [],
  );
  const judged = step.standing.filter((effect) => !effect.resets);
  return [...byThing(judged)].flatMap(([thing, effects]): Surplus | [] => {
    const usual = things?.[step.name]?.[thing];
    const [expected, { least }] = [usual?.most ?? 0, boundsOf(effects)];
    // A row's numbers move with the row, and a repeat is for `once` to judge.
    if (effects[0].amount !== undefined || repeated.includes(thing)) return [];
    if (least > expected && !isNamed(journal.idempotent, effects[0])) {
      const isRecovery = step.basis === 'unseen' || (!usual && step.operations.some(metFault));
      return { step, effects, expected, form: isRecovery ? 'recovery' : 'count' };
    }
    const sent = contentOf(effectsOf(step.operations).filter((each) => each.thing === thing));
    // The activity that was retried may say so in its own request.
    const mayBeMisled = swallowed || (wasRetried && !step.operations.some(metFault));
    return mayBeMisled && least === expected && usual?.content && sent !== usual.content
      ? { step, effects, expected, form: 'content' }
      : [];
  });
}

export function surplusIn(journal: Journal): Surplus[] {
  const { steps, baseline, outcome, hadChoice, operations } = accountOf(journal);
  const { plan, harmless } = journal;
  if (outcome !== 'completed' || baseline?.outcome !== outcome || hadChoice || plan.faults.length === 0)
    return [];
  const fallbacks = fallbacksIn(journal).map(({ fallback }) => fallback);
  const swallowed = operations.some(swallowedCall);
  return [...steps.values()].flatMap((step) =>
    fallbacks.includes(step) || harmless?.includes(step.name) ? [] : surplusOf(journal, step, swallowed),
  );
}
