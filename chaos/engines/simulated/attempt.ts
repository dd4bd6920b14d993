import { shortRetryMs } from '../../core/trial-memo.js';
import { proto } from '../../worker/sdk-internals.js';
import { timeOf, type ActivityTask } from './messages.js';
import type { AttemptListener, TrialServer } from './trial-server.js';
import type { Alarm } from './virtual-clock.js';

const { ActivityCancelReason } = proto.coresdk.activity_task;

const CANCELLATIONS = {
  cancelled: { reason: ActivityCancelReason.CANCELLED, details: { isCancelled: true } },
  'timed-out': { reason: ActivityCancelReason.TIMED_OUT, details: { isTimedOut: true } },
  'not-found': { reason: ActivityCancelReason.NOT_FOUND, details: { isNotFound: true } },
};

type Start = NonNullable<ActivityTask['start']>;

export function schedulingOf({ workflowExecution, activityId }: Start): string {
  return `${workflowExecution!.runId}/${activityId}`;
}

/** One attempt of an activity, local or not, from its dispatch until its result or its time-out. */
export class Attempt {
  /** No result is expected, so the clock may skip to its time-out. */
  stalled = false;
  /** The trial keeps it waiting. */
  held = false;
  /** Its worker is cut off, so whatever it reports is lost. */
  unheard = false;
  readonly startedAt: number;
  private over = false;
  private cancelled = false;
  private readonly sendCancel: (cancel: ActivityTask['cancel']) => void;
  private readonly timeout: Alarm;
  private readonly patience?: NodeJS.Timeout;

  constructor(
    private readonly server: TrialServer,
    start: Start,
    timeoutMs: number,
    listener: AttemptListener & { timedOut(): void; hangs?(): void },
  ) {
    this.startedAt = server.clock.now;
    this.timeout = server.clock.set({
      kind: 'limit',
      at: this.startedAt + timeoutMs,
      fire: () => (this.end(), listener.timedOut()),
      paused: () => this.held,
    });
    const patienceMs = server.patienceMs(start.activityType!);
    if (patienceMs) this.patience = setTimeout(() => (listener.hangs?.(), this.stall()), patienceMs);

    this.sendCancel = server.tasks.startAttempt(
      { ...start, workflowNamespace: server.namespace, startedTime: timeOf(this.startedAt) },
      {
        completed: (result) => {
          if (this.over) return;
          if (this.unheard) return this.stall();
          if (result.willCompleteAsync)
            return server.decline(`${start.activityType} is completed from outside`);
          if (result.failed?.failure?.message?.includes('is not registered on this Worker'))
            return server.decline(`the worker has no activity "${start.activityType}"`);
          this.end();
          listener.completed(result);
          server.changed();
        },
        heartbeat: (details) => {
          if (this.unheard) return;
          if (!this.over) listener.heartbeat(details);
          else if (!start.isLocal) this.cancel('not-found');
        },
      },
    );
  }

  /** Its code is at work, and its result is awaited. */
  get running(): boolean {
    return !this.stalled && !this.held;
  }

  stall(): void {
    this.held = false;
    this.stalled = true;
    this.timeout.kind = 'wait';
    this.server.changed();
  }

  /** Its worker is gone. */
  lose(): void {
    this.unheard = true;
    this.stall();
  }

  /** Its code hears of this once, and may run on. */
  cancel(why: keyof typeof CANCELLATIONS): void {
    if (!this.cancelled) this.sendCancel(CANCELLATIONS[why]);
    this.cancelled = true;
  }

  /** Its result no longer counts. */
  end(): void {
    this.over = true;
    this.server.clock.clear(this.timeout);
    clearTimeout(this.patience);
  }
}

/**
 * A back-off after a fault costs no time. Any other failure may have a cause that passes only in real time,
 * such as a lock or an open breaker, so that gets as long as the Temporal engine would give it.
 */
export function backOff(server: TrialServer, scheduling: string, ms: number, fire: () => void): Alarm {
  const notBefore = server.wasFaulted(scheduling) ? undefined : performance.now() + shortRetryMs(ms);
  return server.clock.set({ kind: 'wait', at: server.clock.now + ms, fire, notBefore });
}
