import type { HistoryEvent } from '../../core/history.js';
import { CHILD } from '../../core/trial-memo.js';
import { RunChanges } from './run-changes.js';
import { asWorkerSees, type SkippedTime } from './skipped-time.js';

/** What the proxy has read of one run's history, which reaches a worker in pieces and more than once. */
export class WorkflowRun {
  /** The activities, and the types of the children, that have ended. */
  readonly ended: Set<string>;
  /** How often it has scheduled each activity. */
  readonly scheduled = new Map<string, number>();
  /** The ids of the activities that have a result. */
  readonly completed = new Set<string>();
  /** The faults that have no row of their own have been named on one of its rows. */
  hasLabelledRow = false;
  readonly changes: RunChanges;
  private readonly activities = new Map<number, { id: string; type: string }>();
  private readonly skipped = new Set<number>();

  constructor(
    readonly workflowId: string,
    private readonly time: SkippedTime,
    follows: string[] = [],
  ) {
    this.ended = new Set(follows);
    this.changes = new RunChanges(time);
  }

  /** Returns the events as the worker is to see them. */
  read(events: HistoryEvent[]): HistoryEvent[] {
    for (const event of events) this.note(event);
    const seen = events.map((event) => asWorkerSees(event, this.time, this.skipped));
    for (const event of seen) this.changes.event(event);
    return seen;
  }

  private note(event: HistoryEvent): void {
    const scheduled = event.activityTaskScheduledEventAttributes;
    if (scheduled)
      this.activities.set(Number(event.eventId), {
        id: scheduled.activityId!,
        type: scheduled.activityType!.name!,
      });

    const end =
      event.activityTaskCompletedEventAttributes ??
      event.activityTaskFailedEventAttributes ??
      event.activityTaskTimedOutEventAttributes ??
      event.activityTaskCanceledEventAttributes;
    const activity = end && this.activities.get(Number(end.scheduledEventId));
    if (activity) this.ended.add(activity.type);
    if (activity && event.activityTaskCompletedEventAttributes) this.completed.add(activity.id);

    const child =
      event.childWorkflowExecutionCompletedEventAttributes ??
      event.childWorkflowExecutionFailedEventAttributes ??
      event.childWorkflowExecutionCanceledEventAttributes ??
      event.childWorkflowExecutionTimedOutEventAttributes ??
      event.childWorkflowExecutionTerminatedEventAttributes;
    if (!child) return;
    this.ended.add(CHILD + child.workflowType!.name!);
    this.changes.childEnded(child.workflowExecution!.workflowId!);
  }
}
