import { shortRetryMs } from '../../core/trial-memo.js';
import type { Scheduler } from './activity.js';
import { Attempt, backOff, schedulingOf } from './attempt.js';
import { activityFailure, CANCELLED } from './failures.js';
import {
  msOf,
  timeOf,
  TimeoutType,
  type ActivityTask,
  type Failure,
  type Resolution,
  type ScheduleLocalActivity,
} from './messages.js';
import { retryAfter, withDefaults } from './retry.js';
import type { TrialServer } from './trial-server.js';
import type { Alarm } from './virtual-clock.js';

/** A longer back-off is left to the workflow, which waits for it with a timer. */
const RETRY_THRESHOLD_MS = 60_000;

export function localCancelled(
  command: ScheduleLocalActivity,
  cause: Failure = { message: 'Activity cancelled', ...CANCELLED },
): Resolution {
  return { cancelled: { failure: activityFailure(command, 'Local Activity cancelled', cause) } };
}

/** A local activity as Core runs it, inside a workflow task. */
export class LocalActivity {
  attempt?: Attempt;
  readonly scheduling: string;
  private number: number;
  private cancelRequested = false;
  private retrying?: Alarm;
  private readonly total: Alarm;
  private readonly start: NonNullable<ActivityTask['start']>;

  constructor(
    private readonly server: TrialServer,
    scheduler: Scheduler,
    private readonly command: ScheduleLocalActivity,
    private readonly resolve: (resolution: Resolution) => void,
  ) {
    const totalMs = msOf(command.scheduleToCloseTimeout) ?? Infinity;
    const scheduledAt = msOf(command.originalScheduleTime) ?? server.clock.now;
    this.start = {
      ...scheduler,
      activityId: command.activityId,
      activityType: command.activityType,
      headerFields: command.headers,
      input: command.arguments,
      isLocal: true,
      priority: {},
      scheduledTime: timeOf(scheduledAt),
      scheduleToCloseTimeout: timeOf(totalMs),
      startToCloseTimeout: timeOf(Math.min(msOf(command.startToCloseTimeout) ?? Infinity, totalMs)),
      retryPolicy: withDefaults(command.retryPolicy),
    };
    this.scheduling = schedulingOf(this.start);
    this.number = Math.max(1, command.attempt ?? 1) - 1;
    this.total = server.clock.set({
      kind: 'limit',
      at: scheduledAt + totalMs,
      // Core overlooks a time-out that falls into a back-off, and what follows depends on its version.
      fire: () =>
        this.attempt
          ? this.timedOut(TimeoutType.TIMEOUT_TYPE_SCHEDULE_TO_CLOSE)
          : server.decline('a local activity ran out of time between attempts'),
    });
    this.dispatch();
  }

  requestCancel(): void {
    this.cancelRequested = true;
    if (this.attempt) this.attempt.cancel('cancelled');
    else this.finish(localCancelled(this.command));
  }

  /** Any attempt runs on, unheeded. */
  drop(): void {
    this.attempt?.end();
    this.attempt = undefined;
    this.server.clock.clear(this.retrying);
    this.server.clock.clear(this.total);
  }

  private dispatch(): void {
    const { server, start, command } = this;
    const task = { ...start, attempt: ++this.number, currentAttemptScheduledTime: timeOf(server.clock.now) };
    this.attempt = new Attempt(server, task, msOf(start.startToCloseTimeout)!, {
      completed: ({ completed, failed, cancelled }) => {
        if (completed) this.finish({ completed });
        else if (cancelled) this.finish(localCancelled(command, cancelled.failure!));
        else this.retry(failed!.failure!, { failed });
      },
      timedOut: () => this.timedOut(TimeoutType.TIMEOUT_TYPE_START_TO_CLOSE),
      heartbeat: () => {},
    });
  }

  private timedOut(timeoutType: TimeoutType): void {
    this.attempt?.cancel('timed-out');
    const cause = { message: 'Activity timed out', timeoutFailureInfo: { timeoutType } };
    this.retry(cause, {
      failed: { failure: activityFailure(this.command, 'Local Activity timed out', cause) },
    });
  }

  private retry(failure: Failure, otherwise: Resolution): void {
    const next = retryAfter(this.start.retryPolicy!, this.number, failure, Infinity);
    if (this.cancelRequested || 'retryState' in next) return this.finish(otherwise);
    // A timer makes a new scheduling, and so other points. The Temporal engine's shortened wait decides for both.
    if (shortRetryMs(next.waitMs) > (msOf(this.command.localRetryThreshold) ?? RETRY_THRESHOLD_MS)) {
      const backoffDuration = timeOf(next.waitMs);
      const originalScheduleTime = this.start.scheduledTime;
      return this.finish({ backoff: { attempt: this.number + 1, backoffDuration, originalScheduleTime } });
    }
    this.attempt = undefined;
    this.retrying = backOff(this.server, this.scheduling, next.waitMs, () => this.dispatch());
  }

  private finish(resolution: Resolution): void {
    this.drop();
    this.resolve(resolution);
  }
}
