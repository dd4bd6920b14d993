import { poll } from '../wait.js';
import { workflowKind } from './workflow-kind.js';

export const cancel = workflowKind({
  name: 'cancel',
  decisive: true,
  async act(workflow, hit) {
    await workflow.cancel();
    // The workflow is to react while the attempt is still out. A local one holds up the task that would.
    if (!hit.attempt.local)
      await poll(5000, async () => !(await workflow.describe()).raw.pendingWorkflowTask);
    const { workflowExtendedInfo } = (await workflow.describe()).raw;
    return workflowExtendedInfo?.cancelRequested ? 'Temporal recorded the cancellation' : undefined;
  },
});
