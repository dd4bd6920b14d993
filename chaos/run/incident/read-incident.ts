// What the histories of one workflow, its children and its earlier runs say went wrong.
import type { ProtoFailure } from '@temporalio/common';
import type { History, HistoryEvent } from '../../core/history.js';
import { parseJson } from '../../core/parse-json.js';
import { SKIP_SIGNAL } from '../../core/trial-memo.js';

/** One scheduling of an activity. A history keeps only its last attempt, and the failure of the one before. */
export interface Scheduling {
  activity: string;
  attempts: number;
  earlierFailure?: ProtoFailure | null;
  /** Set if it failed for good. */
  failure?: ProtoFailure | null;
  /** The retry policy named that failure as final. */
  refused?: boolean;
  ended: boolean;
}

export interface Interruption {
  kind: 'cancel' | 'terminate' | 'execution-timeout';
  /** The activity that was under way or, if the workflow was waiting, the one before. */
  at?: Scheduling;
  waiting: boolean;
}

export interface Incident {
  schedulings: Scheduling[];
  interruptions: Interruption[];
  /** The event that closed the workflow, unless it was still open. */
  closing?: HistoryEvent;
  /** Some activities ran in a child whose history was not given. */
  partial: boolean;
  /** What a trial cannot do again, in sentences. */
  gaps: string[];
}

/** Of Temporal's `RetryState`. */
const NON_RETRYABLE = 2;

export const startOf = ({
  events,
}: History): NonNullable<HistoryEvent['workflowExecutionStartedEventAttributes']> =>
  events![0]!.workflowExecutionStartedEventAttributes!;

export function timeOf({ eventTime }: HistoryEvent): number {
  return Number(eventTime?.seconds ?? 0) * 1000 + (eventTime?.nanos ?? 0) / 1e6;
}

/** The innermost failure of an activity in a chain of causes. */
function activityFailureIn(failure?: ProtoFailure | null): ProtoFailure | undefined {
  return failure
    ? (activityFailureIn(failure.cause) ?? (failure.activityFailureInfo ? failure : undefined))
    : undefined;
}

class IncidentReader {
  readonly incident: Incident = { schedulings: [], interruptions: [], partial: false, gaps: [] };
  /** By their history and the id of the event that scheduled them. */
  private readonly open = new Map<string, Scheduling>();
  /** Local activities that wait on a timer for their next attempt. */
  private readonly backingOff = new Set<Scheduling>();
  private readonly cancelled = new Set<History>();

  constructor(private readonly histories: History[]) {}

  read(event: HistoryEvent, history: History): void {
    this.readActivity(event, history);
    this.readLocalActivity(event);
    this.readChild(event);
    this.readOthers(event);
    if (event.workflowExecutionCancelRequestedEventAttributes) this.cancelled.add(history);
    const parent = startOf(history).parentWorkflowExecution?.workflowId;
    if (!parent || !this.has(parent)) this.readWorkflow(event);
  }

  private has(workflowId: string): boolean {
    return this.histories.some((each) => startOf(each).workflowId === workflowId);
  }

  private gap(text: string): void {
    if (!this.incident.gaps.includes(text)) this.incident.gaps.push(text);
  }

  private add(scheduling: Scheduling): Scheduling {
    this.incident.schedulings.push(scheduling);
    return scheduling;
  }

  private readActivity(event: HistoryEvent, history: History): void {
    const key = (id: unknown): string => `${this.histories.indexOf(history)} ${String(id)}`;
    const activity = event.activityTaskScheduledEventAttributes?.activityType?.name;
    if (activity) this.open.set(key(event.eventId), this.add({ activity, attempts: 1, ended: false }));

    const started = event.activityTaskStartedEventAttributes;
    const failed = event.activityTaskFailedEventAttributes ?? event.activityTaskTimedOutEventAttributes;
    const ended =
      failed ?? event.activityTaskCompletedEventAttributes ?? event.activityTaskCanceledEventAttributes;
    const dropped = event.activityTaskCancelRequestedEventAttributes;
    const scheduling = this.open.get(key((started ?? ended ?? dropped)?.scheduledEventId));
    if (!scheduling) return;
    if (started)
      Object.assign(scheduling, { attempts: started.attempt || 1, earlierFailure: started.lastFailure });
    if (failed)
      Object.assign(scheduling, {
        failure: failed.failure,
        refused: Number(failed.retryState) === NON_RETRYABLE,
      });
    if (ended) scheduling.ended = true;
    if (dropped && !this.cancelled.has(history))
      this.gap(
        `The workflow itself cancelled ${scheduling.activity}, as it does when a deadline passes. ` +
          'A history does not show what held that activity up, so the trial lets it run.',
      );
  }

  private readLocalActivity({ markerRecordedEventAttributes: marker }: HistoryEvent): void {
    if (marker?.markerName !== 'core_local_activity') return;
    const data = parseJson(Buffer.from(marker.details?.data?.payloads?.[0]?.data ?? []));
    const { activity_type: activity, attempt = 1, backoff } = Object(data) as Record<string, unknown>;
    if (typeof activity !== 'string') return this.gap('The record of a local activity could not be read.');

    const attempts = Number(attempt) || 1;
    const scheduling =
      [...this.backingOff].find((each) => each.activity === activity && each.attempts < attempts) ??
      this.add({ activity, attempts, ended: false });
    const failure = marker.failure?.activityFailureInfo ? marker.failure.cause : marker.failure;
    Object.assign(scheduling, { attempts, ended: !backoff });
    this.backingOff[backoff ? 'add' : 'delete'](scheduling);
    if (!failure?.canceledFailureInfo) scheduling[backoff ? 'earlierFailure' : 'failure'] = failure;
  }

  private readChild(event: HistoryEvent): void {
    const stopped =
      event.childWorkflowExecutionTerminatedEventAttributes ??
      event.childWorkflowExecutionTimedOutEventAttributes;
    if (stopped)
      this.gap(
        `The child workflow ${stopped.workflowType?.name} was terminated or timed out. The trial lets it run.`,
      );
    const unstarted = event.startChildWorkflowExecutionFailedEventAttributes;
    if (unstarted)
      this.gap(
        `The child workflow ${unstarted.workflowType?.name} could not be started. The trial starts it.`,
      );

    const failed = event.childWorkflowExecutionFailedEventAttributes;
    const { workflowExecution, workflowType } =
      failed ?? event.childWorkflowExecutionStartedEventAttributes ?? {};
    if (!workflowExecution || this.has(workflowExecution.workflowId!)) return;
    this.incident.partial = true;
    this.gap(
      `Of the child workflow ${workflowType?.name}, this history shows only how it ended. ` +
        `To reproduce its retries too, download the history of ${workflowExecution.workflowId} and name both files.`,
    );
    const { activityFailureInfo: info, cause: failure } = activityFailureIn(failed?.failure) ?? {};
    if (!info?.activityType?.name || failure?.canceledFailureInfo) return;
    const refused = Number(info.retryState) === NON_RETRYABLE;
    this.add({ activity: info.activityType.name, attempts: 1, failure, refused, ended: true });
  }

  private readOthers(event: HistoryEvent): void {
    const signal = event.workflowExecutionSignaledEventAttributes?.signalName;
    const update = event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest?.input?.name;
    if (update || (signal && signal !== SKIP_SIGNAL))
      this.gap(
        `The ${update ? 'update' : 'signal'} "${update ?? signal}" is not sent again. ` +
          "The trial gets only what the suite's interact sends.",
      );
    const failure = event.workflowTaskFailedEventAttributes?.failure;
    if (failure?.resetWorkflowFailureInfo)
      this.gap('The workflow was reset. The trial follows the run that came of that, with no reset.');
    else if (failure && !failure.serverFailureInfo)
      this.gap(
        "A workflow task failed. That comes from the workflow's own code, so the plan does not inject it.",
      );
    if (event.nexusOperationScheduledEventAttributes) this.gap('No fault is put on Nexus operations.');
  }

  private readWorkflow(event: HistoryEvent): void {
    const { schedulings, interruptions } = this.incident;
    const terminated = event.workflowExecutionTerminatedEventAttributes;
    const kind = event.workflowExecutionCancelRequestedEventAttributes
      ? 'cancel'
      : event.workflowExecutionTimedOutEventAttributes
        ? 'execution-timeout'
        : terminated && 'terminate';
    const pending = schedulings.findLast(({ ended }) => !ended);
    if (kind) interruptions.push({ kind, at: pending ?? schedulings.at(-1), waiting: !pending });
    const closes =
      terminated ??
      event.workflowExecutionTimedOutEventAttributes ??
      event.workflowExecutionCompletedEventAttributes ??
      event.workflowExecutionFailedEventAttributes ??
      event.workflowExecutionCanceledEventAttributes;
    if (closes) this.incident.closing = event;
  }
}

export function readIncident(histories: History[]): Incident {
  const reader = new IncidentReader(histories);
  const events = histories.flatMap((history) => {
    // Clocks may step back, but a history's own order stands.
    let ms = 0;
    return history.events!.map((event) => ({ event, history, ms: (ms = Math.max(ms, timeOf(event))) }));
  });
  for (const { event, history } of events.sort((a, b) => a.ms - b.ms)) reader.read(event, history);

  const { incident } = reader;
  const cancelled = incident.interruptions.some(({ kind }) => kind === 'cancel');
  for (const { activity } of cancelled ? [] : incident.schedulings.filter(({ ended }) => !ended))
    incident.gaps.push(`${activity} had not ended, so the history does not show how its attempts went.`);
  return incident;
}

/** Whether a history shows a workflow that failed or was stopped, or an activity or a child that failed for good. */
export function wentWrong(history: History): boolean {
  const { schedulings, interruptions, closing } = readIncident([history]);
  const [result] = closing?.workflowExecutionCompletedEventAttributes?.result?.payloads ?? [];
  return (
    interruptions.length > 0 ||
    schedulings.some(({ failure }) => failure) ||
    history.events!.some(
      (event) =>
        event.workflowExecutionFailedEventAttributes ?? event.childWorkflowExecutionFailedEventAttributes,
    ) ||
    Buffer.from(result?.data ?? []).includes('"compensated"')
  );
}
