import { defaultPayloadConverter } from '@temporalio/common';
import type { AttemptInfo } from '../../core/attempt.js';
import { CHILD, EVENT_FAULTS, rowSummary } from '../../core/trial-memo.js';
import type { SagaObserver, SagaRequest } from '../../trial/engine.js';
import { hashArgs } from '../../worker/hash-args.js';
import type { AttemptRef } from '../../worker/rpc.js';
import { activityOf, isLocalActivity, recordLocalActivity } from './local-activity.js';
import { msOf, textOf, wordsOf, type ActivityTask, type Command } from './messages.js';
import { shortenWaits, type Limits } from './shorten-waits.js';
import { SkippedTime } from './skipped-time.js';
import { WorkflowRun } from './workflow-run.js';

/** An attempt whose code a worker is running. */
export interface RunningAttempt {
  ref: AttemptRef;
  info: AttemptInfo;
  /** Its arguments, as far as they are text. */
  input: string;
  /** The names of its calls so far, and how many of them await their replies. */
  calls: string[];
  openCalls: number;
  /** Since when the trial has kept a call of its waiting. */
  heldSince?: number;
  /** Its time-out has passed. */
  isOverdue: () => boolean;
  /** Set if several copies run it at once: the connections that they have used. Their calls are no points. */
  crowd?: Set<unknown>;
}

/** What the proxy knows of one trial. */
export class ProxiedTrial {
  request?: SagaRequest;
  /** The ids of its workflows that have started, the saga's own first. */
  readonly workflows: Set<string>;
  readonly time = new SkippedTime();
  readonly running = new Set<RunningAttempt>();
  /** By run id. */
  private readonly runs = new Map<string, WorkflowRun>();
  /** By the id of a workflow that it starts or continues: the activities that had ended by then. */
  private readonly inherited = new Map<string, string[]>();
  /** By workflow id and activity id. */
  private readonly schedulings = new Map<string, Limits & { follows: string[] }>();
  private readonly withTimers = new Set<string>();

  constructor(
    readonly id: string,
    readonly observer: SagaObserver,
    private readonly realWaits: boolean,
  ) {
    this.workflows = new Set([id]);
  }

  /** A workflow that something else starts for a trial, as an activity may, is known by its id. */
  owns(workflowId: string): boolean {
    return workflowId.includes(this.id) || this.inherited.has(workflowId);
  }

  run(workflowId: string, runId: string): WorkflowRun {
    this.workflows.add(workflowId);
    if (!this.runs.has(runId))
      this.runs.set(runId, new WorkflowRun(workflowId, this.time, this.inherited.get(workflowId)));
    return this.runs.get(runId)!;
  }

  /** Reads a command on its way to the server, and shortens its waits. */
  command(run: WorkflowRun, command: Command): void {
    run.changes.command(command);
    this.label(run, command);
    const follows = [...run.ended];
    const child = command.startChildWorkflowExecutionCommandAttributes;
    if (child) this.inherited.set(child.workflowId!, follows);
    if (command.continueAsNewWorkflowExecutionCommandAttributes) this.inherited.set(run.workflowId, follows);
    if (command.startTimerCommandAttributes) this.withTimers.add(run.workflowId);
    const marker = command.recordMarkerCommandAttributes;
    const local = isLocalActivity(marker) && activityOf(marker);
    if (local) {
      recordLocalActivity(
        this.observer.recorder,
        local,
        marker,
        follows.filter((name) => !name.startsWith(CHILD)),
      );
      run.ended.add(local);
    }

    const schedule = command.scheduleActivityTaskCommandAttributes;
    if (!schedule) return;
    const limits = shortenWaits(schedule, this.realWaits ? undefined : this.request);
    this.schedulings.set(`${run.workflowId}/${schedule.activityId}`, { ...limits, follows });
  }

  /** All of a workflow task's commands have been read. */
  taskCompleted({ workflowId, changes }: WorkflowRun): void {
    const change = changes.take();
    if (change)
      this.observer.runChanged({ trial: this.id, workflowId, workflowType: changes.workflowType }, change);
  }

  describe(task: ActivityTask): AttemptInfo {
    const { workflowId, runId } = task.workflowExecution as { workflowId: string; runId: string };
    const { waits, ...scheduling } = this.schedulings.get(`${workflowId}/${task.activityId}`) ?? {};
    return {
      follows: [],
      ...scheduling,
      // Only its history says when a timer is due, so the clock is asked whenever there may be one.
      waits: waits && { ...waits, nextTimerAt: this.withTimers.has(workflowId) ? 0 : undefined },
      trial: this.id,
      workflowId,
      scheduling: `${runId}/${task.activityId}`,
      workflowType: task.workflowType!.name!,
      args: hashArgs(textOf(task.input, 'latin1'), this.id),
      words: wordsOf(task),
      activity: task.activityType!.name!,
      activityId: task.activityId!,
      local: false,
      temporalAttempt: task.attempt!,
      timeoutMs: msOf(task.startToCloseTimeout),
    };
  }

  /** For the timeline in Temporal UI. */
  private label(run: WorkflowRun, command: Command): void {
    const activity = command.scheduleActivityTaskCommandAttributes?.activityType?.name;
    const child = command.startChildWorkflowExecutionCommandAttributes?.workflowType?.name;
    const hasRow = activity ?? child ?? command.startTimerCommandAttributes;
    if (activity) run.scheduled.set(activity, (run.scheduled.get(activity) ?? 0) + 1);
    // A summary of the workflow's own may have been through its codec.
    if (!hasRow || command.userMetadata?.summary) return;
    const keys = [
      activity && `${activity} ${run.scheduled.get(activity)}`,
      child && CHILD + child,
      !run.hasLabelledRow && EVENT_FAULTS,
      activity,
    ];
    run.hasLabelledRow = true;
    const labels = new Map(Object.entries(this.request?.labels ?? {}));
    const summary = rowSummary(keys.map((key) => (key ? labels.get(key) : undefined)));
    if (summary)
      command.userMetadata = { ...command.userMetadata, summary: defaultPayloadConverter.toPayload(summary) };
  }
}
