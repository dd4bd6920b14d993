// What Temporal says of a trial's workflows: the saga's own, and its descendants.
import type { Client, WorkflowExecutionDescription as Description } from '@temporalio/client';
import type { LiveAttempt } from '../../trial/engine.js';

/** Temporal's numbers for a child's parent close policy. */
const [ABANDON, REQUEST_CANCEL] = [2, 3];

/** Also adds their children to the trial's workflows. */
export async function describeAll(client: Client, workflows: Set<string>): Promise<Description[]> {
  const all: Description[] = [];
  for (const id of workflows) {
    const workflow = await client.workflow.getHandle(id).describe();
    for (const { workflowId, runId } of workflow.raw.pendingChildren ?? [])
      if (runId) workflows.add(workflowId!);
    all.push(workflow);
  }
  return all;
}

export function isOpen({ status }: Description): boolean {
  return status.name === 'RUNNING';
}

/** An activity whose attempt the trial holds does not count. */
export function isIdle(
  { workflowId, raw, historyLength }: Description,
  attempts: LiveAttempt[] = [],
): boolean {
  const isHeld = (activityId: unknown): boolean | undefined =>
    attempts.findLast(({ info }) => info.workflowId === workflowId && info.activityId === activityId)?.held;
  return (
    // The server puts off the first task of a run that continues another, and shows nothing pending meanwhile.
    historyLength > 1 &&
    !raw.pendingWorkflowTask &&
    (raw.pendingActivities ?? []).every(({ activityId }) => isHeld(activityId)) &&
    (raw.pendingChildren ?? []).every(({ runId }) => runId)
  );
}

/** Whether a parent has yet to hear of its child's end, or a child of its parent's. */
export function inTransit(all: Description[]): boolean {
  return all.some((parent) =>
    parent.raw.pendingChildren?.some(({ workflowId, parentClosePolicy }) => {
      const child = all.find((each) => each.workflowId === workflowId);
      const policy = Number(parentClosePolicy);
      if (!child || isOpen(parent) === isOpen(child)) return false;
      if (isOpen(parent)) return true;
      return policy === REQUEST_CANCEL
        ? !child.raw.workflowExtendedInfo?.cancelRequested
        : policy !== ABANDON;
    }),
  );
}

/** Whether a parent has asked to cancel a child that has yet to hear of it. Only its history shows that. */
export async function cancelInTransit(client: Client, all: Description[]): Promise<boolean> {
  for (const { workflowId } of all.filter((each) => isOpen(each) && each.raw.pendingChildren?.length)) {
    const { events } = await client.workflow.getHandle(workflowId).fetchHistory();
    const asked = events!.filter(
      (event) => event.requestCancelExternalWorkflowExecutionInitiatedEventAttributes,
    );
    const answered = events!.filter(
      (event) =>
        event.externalWorkflowExecutionCancelRequestedEventAttributes ??
        event.requestCancelExternalWorkflowExecutionFailedEventAttributes,
    );
    if (asked.length > answered.length) return true;
  }
  return false;
}
