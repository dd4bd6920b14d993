import { within } from '../../core/wait.js';
import { workflowKind } from './workflow-kind.js';

export const cancel = workflowKind({
  name: 'cancel',
  description: 'The workflow is cancelled while one of its activities is running.',
  decisive: true,
  async inject(context) {
    const { workflow, undo, local, fault } = context;
    const undone = context.until((entry) => entry.type === 'attempt-ran' && entry.at.activity === undo);
    // The workflow is to react while the attempt is still out. A local one holds up the task that would.
    const cancelled = await workflow.cancel(!local);
    if (!cancelled) return context.unreachable();

    // A workflow that undoes this step without waiting for it has started a race. Have the step lose it.
    if (fault.side === 'before' && undo && cancelled.pending.includes(undo)) await within(5000, undone);
    if (cancelled.recorded) context.fired('Temporal recorded the cancellation');
    // Temporal takes a cancellation of a workflow that has just closed, and does nothing.
    else if ((await workflow.status()) !== 'running') context.unreachable();
  },
});
