import { randomInt, randomUUID } from 'node:crypto';
import { deferred } from '../../core/wait.js';
import { Activity, type Scheduler } from './activity.js';
import {
  long,
  msOf,
  RetryState,
  timeOf,
  TimeoutType,
  type Command,
  type Failure,
  type Job,
  type Payload,
  type StartOptions,
} from './messages.js';
import { retryAfter, withDefaults } from './retry.js';
import type { TrialServer } from './trial-server.js';
import { Updates } from './updates.js';
import type { Alarm } from './virtual-clock.js';
import { isFinal, WorkflowTasks, type TaskOwner } from './workflow-tasks.js';

export interface Closing {
  status: 'COMPLETED' | 'FAILED' | 'CANCELED' | 'TERMINATED' | 'CONTINUED_AS_NEW' | 'TIMED_OUT';
  result?: Payload | null;
  failure?: Failure;
  retryState?: RetryState;
  reason?: string;
  /** The run that takes over: a retry, or a continuation. */
  next?: WorkflowRun;
}

/** What a run needs of the other workflows in its trial. */
export interface Relatives {
  /** Returns whether the command was one that concerns another workflow. */
  carryOut(run: WorkflowRun, command: Command): boolean;
  /** Starts the next run of the same workflow. */
  follow(run: WorkflowRun, options: StartOptions, delayMs: number): WorkflowRun;
  /** The run is about to act on a failure or a cancellation. */
  reacts(run: WorkflowRun): void;
  closed(run: WorkflowRun): void;
}

const TASK_TIMEOUT_MS = 10_000;
/** Short of where the server ends a workflow. */
const LIMITS = { events: 45_000, historyBytes: 40_000_000 };

function isSetback({ cancelWorkflow, resolveActivity, resolveChildWorkflowExecution }: Job): boolean {
  return Boolean(cancelWorkflow ?? (resolveActivity ?? resolveChildWorkflowExecution)?.result?.failed);
}

/** One run of a workflow as the server keeps it: it carries out the commands, and tells the run what came of them. */
export class WorkflowRun implements TaskOwner {
  readonly runId = randomUUID();
  readonly scheduler: Scheduler;
  readonly options: StartOptions;
  readonly taskTimeoutMs: number;
  readonly history = { length: 0, bytes: 0 };
  readonly tasks: WorkflowTasks;
  readonly activities = new Map<number, Activity>();
  readonly updates = new Updates();
  readonly closed = deferred<Closing>();
  memo: Record<string, Payload>;
  searchAttributes: Record<string, Payload>;
  closing?: Closing;
  cancelRequested = false;
  private readonly alarms = new Map<number | 'first task' | 'time-out', Alarm>();

  constructor(
    private readonly server: TrialServer,
    private readonly relatives: Relatives,
    given: StartOptions,
    delayMs = 0,
  ) {
    const { clock } = server;
    const { runId } = this;
    const executionMs = msOf(given.workflowExecutionTimeout) ?? Infinity;
    const expiresAt = msOf(given.workflowExecutionExpirationTime) ?? clock.now + executionMs;
    const runMs = Math.min(msOf(given.workflowRunTimeout) ?? Infinity, executionMs);
    this.taskTimeoutMs = Math.min(msOf(given.workflowTaskTimeout) ?? TASK_TIMEOUT_MS, runMs);
    this.options = {
      ...given,
      attempt: given.attempt ?? 1,
      firstExecutionRunId: given.firstExecutionRunId ?? runId,
      originalExecutionRunId: runId,
      randomnessSeed: long(randomInt(2 ** 47)),
      retryPolicy: given.retryPolicy && withDefaults(given.retryPolicy),
      startTime: timeOf(clock.now),
      workflowExecutionExpirationTime: Number.isFinite(expiresAt) ? timeOf(expiresAt) : undefined,
      workflowRunTimeout: timeOf(runMs),
      workflowTaskTimeout: timeOf(this.taskTimeoutMs),
    };
    this.scheduler = {
      workflowType: given.workflowType,
      workflowExecution: { workflowId: given.workflowId, runId },
    };
    this.memo = { ...given.memo?.fields };
    this.searchAttributes = { ...given.searchAttributes?.indexedFields };
    if (given.cronSchedule) server.decline('a workflow has a cron schedule');

    this.tasks = new WorkflowTasks(server, this, delayMs > 0);
    this.tasks.add({ initializeWorkflow: this.options });
    const startsAt = clock.now + delayMs;
    if (delayMs > 0)
      this.setAlarm('first task', { kind: 'wait', at: startsAt, fire: () => this.tasks.release() });
    this.setAlarm('time-out', {
      kind: 'limit',
      at: Math.min(startsAt + runMs, expiresAt),
      fire: () => this.timeOut(),
    });
  }

  get workflowId(): string {
    return this.options.workflowId!;
  }

  get open(): boolean {
    return !this.closing;
  }

  /** A closed run hears nothing. */
  tell(event: Job): void {
    if (this.open) this.tasks.add(event);
  }

  cancel(reason?: string | null): void {
    if (!this.cancelRequested) this.tell({ cancelWorkflow: { reason } });
    this.cancelRequested = true;
  }

  terminate(reason: string): void {
    this.close({ status: 'TERMINATED', reason });
  }

  timeOut(): void {
    const timeoutFailureInfo = { timeoutType: TimeoutType.TIMEOUT_TYPE_START_TO_CLOSE };
    this.closeOrRetry('TIMED_OUT', { message: 'workflow timeout', timeoutFailureInfo });
  }

  carryOut(commands: Command[], seen: Job[]): void {
    const { history, server } = this;
    const { now } = server.clock;
    history.length += 1 + commands.length;
    if (history.length > LIMITS.events || history.bytes > LIMITS.historyBytes)
      return server.decline("a workflow's history nears Temporal's limits");

    if (commands.length > 0 && seen.some(isSetback)) this.relatives.reacts(this);
    const final = commands.find(isFinal);
    for (const command of commands) {
      const { updateResponse, modifyWorkflowProperties, upsertWorkflowSearchAttributes } = command;
      if (updateResponse) this.updates.respond(updateResponse);
      else if (modifyWorkflowProperties)
        Object.assign(this.memo, modifyWorkflowProperties.upsertedMemo?.fields);
      else if (upsertWorkflowSearchAttributes)
        Object.assign(this.searchAttributes, indexedFields(upsertWorkflowSearchAttributes.searchAttributes));
      // The server starts nothing for a run that has closed.
      else if (!final && !this.carryOutOwn(command, now) && !this.relatives.carryOut(this, command))
        server.decline(`the command ${command.variant} is not simulated`);
    }
    if (final) this.finish(final);
  }

  private carryOutOwn(command: Command, now: number): boolean {
    const { startTimer, cancelTimer, scheduleActivity, requestCancelActivity } = command;
    if (startTimer) {
      const at = now + (msOf(startTimer.startToFireTimeout) ?? 0);
      const fire = (): void => this.tell({ fireTimer: { seq: startTimer.seq } });
      this.setAlarm(startTimer.seq!, { kind: 'timer', at, fire });
    } else if (cancelTimer) this.server.clock.clear(this.alarms.get(cancelTimer.seq!));
    else if (scheduleActivity) {
      const { seq, activityId } = scheduleActivity;
      if ([...this.activities.values()].some((other) => other.command.activityId === activityId))
        this.server.decline(`two activities have the id ${activityId}`);
      const activity = new Activity(this.server, this.scheduler, scheduleActivity, (result) => {
        this.activities.delete(seq!);
        this.tell({ resolveActivity: { seq, result } });
      });
      this.activities.set(seq!, activity);
    } else if (requestCancelActivity) this.activities.get(requestCancelActivity.seq!)?.requestCancel();
    else return Boolean(command.setPatchMarker ?? command.scheduleLocalActivity);
    return true;
  }

  private finish(command: Command): void {
    const { completeWorkflowExecution: completed, failWorkflowExecution: failed } = command;
    if (completed) return this.close({ status: 'COMPLETED', result: completed.result });
    if (failed) return this.closeOrRetry('FAILED', failed.failure!);
    const continued = command.continueAsNewWorkflowExecution;
    if (!continued) return this.close({ status: 'CANCELED' });

    const { options } = this;
    const given = indexedFields(continued.searchAttributes);
    const next: StartOptions = {
      ...options,
      workflowType: continued.workflowType || options.workflowType,
      arguments: continued.arguments,
      headers: continued.headers,
      memo: Object.keys(continued.memo ?? {}).length > 0 ? { fields: continued.memo } : options.memo,
      searchAttributes: { indexedFields: Object.keys(given).length > 0 ? given : this.searchAttributes },
      retryPolicy: continued.retryPolicy ?? options.retryPolicy,
      workflowRunTimeout: continued.workflowRunTimeout ?? options.workflowRunTimeout,
      workflowTaskTimeout: continued.workflowTaskTimeout ?? options.workflowTaskTimeout,
      attempt: 1,
      continuedFailure: undefined,
    };
    const delayMs = msOf(continued.backoffStartInterval) ?? 0;
    this.close({ status: 'CONTINUED_AS_NEW', next: this.relatives.follow(this, next, delayMs) });
  }

  private closeOrRetry(status: 'FAILED' | 'TIMED_OUT', failure: Failure): void {
    const { options } = this;
    const leftMs = (msOf(options.workflowExecutionExpirationTime) ?? Infinity) - this.server.clock.now;
    if (status === 'TIMED_OUT' && leftMs <= 0)
      return this.close({ status, retryState: RetryState.RETRY_STATE_TIMEOUT });
    const retry = options.retryPolicy
      ? retryAfter(options.retryPolicy, options.attempt!, failure, leftMs)
      : { retryState: RetryState.RETRY_STATE_RETRY_POLICY_NOT_SET };
    if ('retryState' in retry) return this.close({ status, failure, ...retry });
    const next = { ...options, attempt: options.attempt! + 1, continuedFailure: failure };
    this.close({ status, failure, next: this.relatives.follow(this, next, retry.waitMs) });
  }

  private close(closing: Closing): void {
    if (this.closing) return;
    this.closing = closing;
    for (const alarm of this.alarms.values()) this.server.clock.clear(alarm);
    for (const activity of this.activities.values()) activity.drop();
    this.activities.clear();
    this.updates.runClosed();
    this.closed.resolve(closing);
    this.relatives.closed(this);
    this.server.changed();
  }

  private setAlarm(name: number | 'first task' | 'time-out', alarm: Alarm): void {
    this.alarms.set(name, this.server.clock.set(alarm));
  }
}

/** Older SDKs give the map itself. */
export function indexedFields(given: object | null | undefined): Record<string, Payload> {
  return ((given && 'indexedFields' in given ? given.indexedFields : given) ?? {}) as Record<string, Payload>;
}
