import type { WorkflowContext } from '../contexts.js';
import { edges, type FaultKind, type FaultTraits } from '../fault-kind.js';

type WorkflowKind = Omit<FaultTraits, 'variants'> & { inject(context: WorkflowContext): Promise<void> };

/** A fault that hits the saga's workflow while one of its attempts is held. */
export function workflowKind(kind: WorkflowKind): FaultKind {
  return {
    ...kind,
    target: 'workflow',
    variants: edges,
    inject: async (context) =>
      (await context.workflow.status()) === 'running' ? kind.inject(context) : context.unreachable(),
  };
}
