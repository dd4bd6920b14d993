import { WorkflowNotFoundError, type WorkflowHandle } from '@temporalio/client';
import { edges, type FaultKind, type Hit } from '../fault-kind.js';

type WorkflowKind = Omit<FaultKind, 'strike' | 'variants'> & {
  /** Returns the symptom, if it was seen. */
  act(workflow: WorkflowHandle, hit: Hit): Promise<string | undefined>;
};

/** A fault that hits the saga's workflow while one of its attempts is held. */
export function workflowKind(kind: WorkflowKind): FaultKind {
  return {
    ...kind,
    variants: edges,
    async strike(hit) {
      const workflow = hit.saga.client.workflow.getHandle(hit.saga.workflowId);
      try {
        if ((await workflow.describe()).status.name !== 'RUNNING') return hit.moot();
        const symptom = await kind.act(workflow, hit);
        if (symptom) hit.fired(symptom);
      } catch (error) {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
        hit.moot();
      }
    },
  };
}
