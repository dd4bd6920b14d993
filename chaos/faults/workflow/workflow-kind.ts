import { WAITING } from '../../core/plan.js';
import { poll } from '../../core/wait.js';
import type { WorkflowContext } from '../contexts.js';
import { edges, type FaultKind, type FaultTraits } from '../fault-kind.js';

type WorkflowKind = Omit<FaultTraits, 'variants'> & { inject(context: WorkflowContext): Promise<void> };

/** A fault that hits the saga's workflow while one of its attempts is held or, as `waiting`, just after. */
export function workflowKind(kind: WorkflowKind): FaultKind {
  const now = async (context: WorkflowContext): Promise<void> =>
    (await context.workflow.status()) === 'running' ? kind.inject(context) : context.unreachable();
  async function afterwards(context: WorkflowContext): Promise<void> {
    await poll(60_000, async () => !(await context.attemptState()));
    await now(context);
  }
  return {
    ...kind,
    target: 'workflow',
    variants: edges,
    inject: (context) =>
      context.fault.mode === WAITING ? context.later(() => afterwards(context)) : now(context),
  };
}
