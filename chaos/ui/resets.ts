// What a reset keeps of the run that it was made from, and what the user is told of that.
import type { History } from '../core/history.js';
import { unique } from '../core/unique.js';

export interface Reset {
  workflowId: string;
  runId: string;
  /** What had happened before the point of the reset, and does not happen again. */
  kept: string[];
}

/** Gives nothing for a run that did not come of a reset. */
export function readReset(workflowId: string, runId: string, { events }: History): Reset | undefined {
  const point = events!.findIndex((event) => event.workflowTaskFailedEventAttributes?.newRunId === runId);
  if (point < 0) return undefined;
  const kept = events!.slice(0, point).flatMap((event) => {
    const started = event.workflowExecutionStartedEventAttributes;
    if (started?.parentWorkflowExecution) return "its parent's steps";
    if (started?.continuedExecutionRunId) return "its earlier runs' steps";
    if (event.markerRecordedEventAttributes?.markerName === 'core_local_activity') return 'local activities';
    const scheduled = event.activityTaskScheduledEventAttributes?.activityType;
    return (scheduled ?? event.startChildWorkflowExecutionInitiatedEventAttributes?.workflowType)?.name ?? [];
  });
  return { workflowId, runId, kept: unique(kept) };
}

export const BEFORE_A_RESET = [
  "The suite's worker and services are running on today's code, with no faults. Each reset starts them anew.",
  "To run a saga again, reset it to the first workflow task of its first run. It then starts from its trial's state.",
  'No later state can be restored. After a reset to a later task, the services lack the earlier steps,',
  'so how the saga ends says nothing about the trial.',
];

export function resetNotice({ workflowId, kept }: Reset, isSaga: boolean): string {
  const labels =
    "Temporal copies the trial's summary and search attributes to the new run, but no fault is injected.";
  if (isSaga && kept.length === 0)
    return `${workflowId} was reset, and starts from the state that its trial began with. ${labels}`;
  const lack = isSaga
    ? `The reset kept earlier steps (${kept.join(', ')}), but the services have none of their effects.`
    : 'It is only a part of a trial, and the services have nothing of the rest.';
  return (
    `${workflowId} was reset, but not to a state that can be restored. ${lack} So this run may skip undos, fail or ` +
    `wait for an operator, and how it ends says nothing about the trial. ${labels}`
  );
}
