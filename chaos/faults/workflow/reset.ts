import { randomUUID } from 'node:crypto';
import { workflowKind } from './workflow-kind.js';

/** Before an attempt it goes back to the latest workflow task; after one, to the first, so that all is repeated. */
export const reset = workflowKind({
  name: 'reset',
  unknownOutcome: ({ side }) => side === 'after',
  optIn: () => true,
  async act(workflow, { saga: { client, workflowId }, fault }) {
    const { runId } = await workflow.describe();
    const { events } = await workflow.fetchHistory();
    const tasks = events!.filter((event) => event.workflowTaskStartedEventAttributes);
    const task = tasks.at(fault.side === 'after' ? 0 : -1)!;
    await client.workflowService.resetWorkflowExecution({
      namespace: client.options.namespace,
      workflowExecution: { workflowId, runId },
      // Temporal takes the event after the task's start or, while there is none, that start itself.
      workflowTaskFinishEventId: task === events!.at(-1) ? task.eventId : task.eventId!.add(1),
      reason: 'saga-chaos fault',
      requestId: randomUUID(),
    });
    return (await workflow.describe()).runId === runId
      ? undefined
      : `a new run began at event ${task.eventId!.toString()}`;
  },
});
