import { poll, within } from '../../core/wait.js';
import { workflowKind } from './workflow-kind.js';

export const cancel = workflowKind({
  name: 'cancel',
  decisive: true,
  async act(workflow, hit) {
    const undo = hit.steps[hit.at.activity];
    const undone = hit.until((entry) => entry.type === 'attempt-ran' && entry.at.activity === undo);
    await workflow.cancel();
    // The workflow is to react while the attempt is still out. A local one holds up the task that would.
    if (!hit.attempt.local)
      await poll(5000, async () => !(await workflow.describe()).raw.pendingWorkflowTask);
    const { workflowExtendedInfo, pendingActivities } = (await workflow.describe()).raw;

    // A workflow that undoes this step without waiting for it has started a race. Have the step lose it.
    const undoing = pendingActivities?.some(({ activityType }) => activityType?.name === undo);
    if (hit.fault.side === 'before' && undoing) await within(5000, undone);
    return workflowExtendedInfo?.cancelRequested ? 'Temporal recorded the cancellation' : undefined;
  },
});
