import type { temporal } from '@temporalio/proto';
import { Attempt, backOff, schedulingOf } from './attempt.js';
import { activityCancelled, activityFailure, activityTimeout, NO_TIME_LEFT } from './failures.js';
import {
  msOf,
  RetryState,
  timeOf,
  TimeoutType,
  type ActivityResult,
  type ActivityTask,
  type Failure,
  type Payload,
  type Resolution,
  type ScheduleActivity,
} from './messages.js';
import { retryAfter, withDefaults } from './retry.js';
import type { TrialServer } from './trial-server.js';
import type { Alarm } from './virtual-clock.js';

export type Scheduler = Pick<NonNullable<ActivityTask['start']>, 'workflowType' | 'workflowExecution'>;

/** The SDK's defaults for how often a worker passes heartbeats on. */
const THROTTLE = { share: 0.8, longestMs: 60_000, withNoTimeoutMs: 30_000 };
/** An attempt that has sent a heartbeat this lately, in real time, is taken to go on doing so. */
const STILL_BEATING_MS = 2000;

/** An activity as the server keeps it: its attempts, retries, time-outs and heartbeats. */
export class Activity {
  attempt?: Attempt;
  readonly scheduling: string;
  private number = 0;
  private cancelRequested = false;
  private lastFailure?: Failure;
  private details?: Payload[];
  private unsent?: Payload[];
  private beatAt = -Infinity;
  private readonly start: NonNullable<ActivityTask['start']>;
  private readonly alarms: Partial<Record<'total' | 'retry' | 'heartbeat' | 'throttle', Alarm>> = {};
  private readonly expiresAt: number;

  constructor(
    private readonly server: TrialServer,
    scheduler: Scheduler,
    readonly command: ScheduleActivity,
    private readonly resolve: (resolution: Resolution) => void,
  ) {
    const totalMs = msOf(command.scheduleToCloseTimeout) ?? Infinity;
    const attemptMs = Math.min(msOf(command.startToCloseTimeout) ?? Infinity, totalMs);
    this.start = {
      ...scheduler,
      activityId: command.activityId,
      activityType: command.activityType,
      headerFields: command.headers,
      input: command.arguments,
      priority: command.priority,
      scheduledTime: timeOf(server.clock.now),
      scheduleToCloseTimeout: timeOf(totalMs),
      startToCloseTimeout: timeOf(attemptMs),
      heartbeatTimeout: timeOf(Math.min(msOf(command.heartbeatTimeout) ?? 0, attemptMs)),
      retryPolicy: withDefaults(command.retryPolicy),
    };
    this.scheduling = schedulingOf(this.start);
    this.expiresAt = server.clock.now + totalMs;
    this.alarms.total = server.clock.set({
      kind: 'limit',
      at: this.expiresAt,
      fire: () => this.timedOut(TimeoutType.TIMEOUT_TYPE_SCHEDULE_TO_CLOSE),
      paused: () => this.attempt?.held,
    });
    this.dispatch();
  }

  /** A running attempt hears of it only with its next heartbeat. */
  requestCancel(): void {
    this.cancelRequested = true;
    if (!this.attempt) this.finish(activityCancelled(this.command));
  }

  describe(): temporal.api.workflow.v1.IPendingActivityInfo {
    const { attempt, command, details } = this;
    return {
      activityId: command.activityId,
      activityType: { name: command.activityType },
      attempt: this.number + (attempt ? 0 : 1),
      lastStartedTime: attempt && timeOf(attempt.startedAt),
      lastFailure: this.lastFailure,
      heartbeatDetails: details && { payloads: details },
    };
  }

  /** Any attempt runs on, unheeded. */
  drop(): void {
    this.endAttempt();
    this.server.clock.clear(this.alarms.total);
  }

  private dispatch(): void {
    const { server, start, details } = this;
    const task = {
      ...start,
      attempt: ++this.number,
      heartbeatDetails: details,
      currentAttemptScheduledTime: timeOf(server.clock.now),
    };
    this.attempt = new Attempt(server, task, msOf(start.startToCloseTimeout)!, {
      completed: (result) => this.completed(result),
      timedOut: () => this.timedOut(TimeoutType.TIMEOUT_TYPE_START_TO_CLOSE),
      heartbeat: (given) => {
        [this.unsent, this.beatAt] = [given, performance.now()];
        if (!this.alarms.throttle) this.passHeartbeatOn();
      },
      hangs: () => {
        if (performance.now() - this.beatAt > STILL_BEATING_MS) return;
        server.clock.clear(this.alarms.heartbeat);
        server.clock.clear(this.alarms.throttle);
      },
    });
    this.awaitHeartbeat();
  }

  private awaitHeartbeat(): void {
    const { clock } = this.server;
    clock.clear(this.alarms.heartbeat);
    this.alarms.heartbeat = clock.set({
      kind: 'limit',
      at: clock.now + (msOf(this.start.heartbeatTimeout) ?? Infinity),
      fire: () => this.timedOut(TimeoutType.TIMEOUT_TYPE_HEARTBEAT),
      paused: () => this.attempt?.held,
    });
  }

  private passHeartbeatOn(): void {
    this.alarms.throttle = undefined;
    if (!this.unsent || this.attempt!.unheard) return;
    [this.details, this.unsent] = [this.unsent, undefined];
    this.awaitHeartbeat();
    if (this.cancelRequested) this.attempt!.cancel('cancelled');
    const timeoutMs = msOf(this.start.heartbeatTimeout);
    const ms = timeoutMs
      ? Math.min(THROTTLE.share * timeoutMs, THROTTLE.longestMs)
      : THROTTLE.withNoTimeoutMs;
    const { clock } = this.server;
    this.alarms.throttle = clock.set({
      kind: 'limit',
      at: clock.now + ms,
      fire: () => this.passHeartbeatOn(),
    });
  }

  private completed({ completed, failed, cancelled }: ActivityResult): void {
    if (completed) return this.finish({ completed });
    if (cancelled && !this.cancelRequested)
      return this.server.decline(`${this.command.activityType} cancelled itself`);
    if (cancelled) {
      const details = cancelled.failure?.canceledFailureInfo?.details;
      return this.finish(activityCancelled(this.command, { canceledFailureInfo: { details } }));
    }
    // A worker sends the last heartbeat ahead of a failure.
    this.details = this.unsent ?? this.details;
    const failure = failed!.failure!;
    const retryState = this.retry(failure);
    if (retryState)
      this.finish({
        failed: { failure: activityFailure(this.command, 'Activity task failed', failure, retryState) },
      });
  }

  private timedOut(type: TimeoutType): void {
    const { TIMEOUT_TYPE_SCHEDULE_TO_CLOSE: TOTAL } = TimeoutType;
    const timeout = activityTimeout(type, this.details);
    const retryState = type === TOTAL ? RetryState.RETRY_STATE_TIMEOUT : this.retry(timeout);
    if (!retryState) return;
    const noTimeLeft = retryState === RetryState.RETRY_STATE_TIMEOUT;
    const cause = noTimeLeft ? { ...activityTimeout(TOTAL, this.details), message: NO_TIME_LEFT } : timeout;
    this.finish({
      failed: { failure: activityFailure(this.command, 'Activity task timed out', cause, retryState) },
    });
  }

  /** Returns why not, if it does not. */
  private retry(failure: Failure): RetryState | undefined {
    if (this.cancelRequested) return RetryState.RETRY_STATE_CANCEL_REQUESTED;
    const next = retryAfter(
      this.start.retryPolicy!,
      this.number,
      failure,
      this.expiresAt - this.server.clock.now,
    );
    if ('retryState' in next) return next.retryState;
    this.endAttempt();
    this.lastFailure = failure;
    this.alarms.retry = backOff(this.server, this.scheduling, next.waitMs, () => this.dispatch());
  }

  private endAttempt(): void {
    const { retry, heartbeat, throttle } = this.alarms;
    for (const alarm of [retry, heartbeat, throttle]) this.server.clock.clear(alarm);
    this.attempt?.end();
    this.attempt = this.unsent = this.alarms.throttle = undefined;
  }

  private finish(resolution: Resolution): void {
    this.drop();
    this.resolve(resolution);
  }
}
