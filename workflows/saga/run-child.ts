import { Allowance } from '../agent/allowance.js';
import type { Budget } from '../agent/allowance.js';
import type { Definition } from './definition.js';
import { untilInterrupted } from './frame.js';
import type { Frame } from './frame.js';
import { FunctionCall } from './function-call.js';
import { StepError } from './result.js';
import { StepList } from './step-list.js';

/**
 * A child's steps pass on only the limits that its budget names, so it has to name its parent's too. The amounts are
 * left to the parent, whose rest grows when an agent gives back what it had set aside.
 */
function childBudget(own: Budget, parent: Budget): Budget {
  const budget = { ...own };
  for (const what of ['hops', 'tokens', 'calls'] as const)
    if (parent[what] !== undefined) budget[what] ??= Number.MAX_SAFE_INTEGER;
  const { deadline } = parent;
  if (deadline && (!own.deadline || Date.parse(deadline) < Date.parse(own.deadline)))
    budget.deadline = deadline;
  return budget;
}

/**
 * Takes a child's steps as part of its parent, in the same workflow and the same record. As a workflow of its own it
 * would have a direction of its own, which a reset or a termination of the parent could leave at odds with the parent's.
 */
export async function runChild(
  saga: Definition,
  input: unknown,
  name: string,
  around: Frame,
): Promise<unknown> {
  const frame = { ...around, parent: name };
  if (saga.budget) {
    frame.allowance = new Allowance(childBudget(saga.budget, around.allowance.rest()), around.allowance);
    frame.budgeted = true;
  }

  let results: unknown;
  async function run(): Promise<unknown> {
    if (saga.body) return (results = await new FunctionCall(saga, () => frame).run(input));
    const list = new StepList(saga, input);
    await list.runReversible(() => frame);
    return (results = list.results);
  }
  if (frame.calls.forward) return run();
  const failure = await untilInterrupted(saga.deadline, name, run);
  if (failure) throw new StepError([failure]);
  return results;
}
