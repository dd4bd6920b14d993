import { randomUUID } from 'node:crypto';
import {
  WorkflowExecutionAlreadyStartedError,
  WorkflowFailedError,
  type Client,
  type WorkflowExecutionDescription,
  type WorkflowHandle,
  type WorkflowStartOptions,
} from '@temporalio/client';
import { TerminatedFailure, TimeoutFailure } from '@temporalio/common';
import type { AttemptInfo } from '../../core/attempt.js';
import type { HistoryEvent } from '../../core/history.js';
import { deferred, poll } from '../../core/wait.js';
import type { WorkflowControl } from '../../faults/contexts.js';
import type { Ending } from '../../suite/suite.js';
import type { SagaRequest } from '../../trial/engine.js';
import { cancelInTransit, describeAll, inTransit, isOpen } from './family.js';
import { unlessGone } from './unless-gone.js';

const STATUSES = { RUNNING: 'running', TERMINATED: 'terminated', TIMED_OUT: 'timed-out' } as const;

/** Such a task's events are stored with the previous task's, and Temporal cannot reset to it while it is open. */
function startedInline(task: HistoryEvent): boolean {
  return task.workflowTaskStartedEventAttributes?.requestId === 'request-from-RespondWorkflowTaskCompleted';
}

export async function resetTo(
  client: Client,
  { workflowId, runId }: WorkflowExecutionDescription,
  eventId: HistoryEvent['eventId'],
  reason: string,
): Promise<string> {
  await client.workflowService.resetWorkflowExecution({
    namespace: client.options.namespace,
    workflowExecution: { workflowId, runId },
    workflowTaskFinishEventId: eventId,
    reason,
    requestId: randomUUID(),
  });
  return runId;
}

interface Start {
  workflow: string;
  options: Omit<WorkflowStartOptions, 'workflowId'> & SagaRequest['options'];
  outcomeOf(ending: Ending): string;
  fail(this: void, error: unknown): unknown;
}

/** Starts a saga's workflow, and does to it what faults ask for. */
export class TemporalWorkflow implements WorkflowControl {
  readonly handle: WorkflowHandle;
  private outcome = deferred<string>();
  private started?: Start;
  private following = false;
  private expired = false;

  constructor(
    readonly client: Client,
    readonly id: string,
  ) {
    this.handle = client.workflow.getHandle(id);
  }

  get closed(): Promise<string> {
    return this.outcome.promise;
  }

  async startAgain(): Promise<boolean> {
    const { runId } = await this.handle.describe();
    try {
      await this.sendStart(this.started!);
    } catch (error) {
      if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
      throw error;
    }
    if ((await this.handle.describe()).runId === runId) return false;
    if (this.following) return true;
    this.outcome = deferred();
    this.follow(this.started!);
    return true;
  }

  protected async begin(start: Start): Promise<void> {
    await this.sendStart((this.started = start));
    this.follow(start);
  }

  private sendStart({ workflow, options: { signal, signalArgs = [], ...given } }: Start): Promise<unknown> {
    const options = { ...given, workflowId: this.id };
    return signal
      ? this.client.workflow.signalWithStart(workflow, { ...options, signal, signalArgs })
      : this.client.workflow.start(workflow, options);
  }

  private follow(start: Start): void {
    this.following = true;
    this.ending()
      .then((ending) => {
        this.following = false;
        return typeof ending === 'string' ? ending : start.outcomeOf(ending);
      })
      .then(this.outcome.resolve, start.fail);
  }

  async status(): ReturnType<WorkflowControl['status']> {
    const status = STATUSES[(await this.handle.describe()).status.name as keyof typeof STATUSES] ?? 'closed';
    return status === 'terminated' && this.expired ? 'timed-out' : status;
  }

  /** Like a time-out, a termination runs none of the workflow's code. */
  protected expire(): Promise<unknown> {
    this.expired = true;
    return unlessGone(this.handle.terminate('Its time-out ran out in the time that saga-chaos skipped'));
  }

  async cancel(reacted: boolean): ReturnType<WorkflowControl['cancel']> {
    const { handle } = this;
    if (!(await unlessGone(handle.cancel()))) return undefined;
    if (reacted) await poll(5000, () => this.hasReacted());
    const all = await this.family();
    const pending = all.flatMap(({ raw }) =>
      (raw.pendingActivities ?? []).map(({ activityType }) => activityType!.name!),
    );
    return { recorded: all[0]!.raw.workflowExtendedInfo?.cancelRequested ?? false, pending };
  }

  terminate(): Promise<unknown> {
    return unlessGone(this.handle.terminate('saga-chaos fault'));
  }

  async reset(which: 'first' | 'latest'): ReturnType<WorkflowControl['reset']> {
    const run = await this.handle.describe();
    const history = await this.client.workflow.getHandle(this.id, run.runId).fetchHistory();
    // An open task that is a retry, or that an update began, is listed too, though Temporal has not stored it.
    const events = history.events!.slice(0, run.historyLength);
    const tasks = events.filter((event) => event.workflowTaskStartedEventAttributes);
    if (tasks.at(-1) === events.at(-1) && startedInline(tasks.at(-1)!)) tasks.pop();
    const task = tasks.at(which === 'first' ? 0 : -1);
    if (!task) return undefined;
    // Temporal takes the event after the task's start or, while there is none, that start itself.
    const eventId = task === events.at(-1) ? task.eventId : task.eventId!.add(1);
    const before = await unlessGone(resetTo(this.client, run, eventId, 'saga-chaos fault'));
    if (!before) return undefined;
    return { event: task.eventId!.toString(), newRun: (await this.handle.describe()).runId !== before };
  }

  /** A local activity is part of a workflow task. */
  async attemptState({ workflowId, activityId, local }: AttemptInfo): Promise<string | undefined> {
    const workflow = await this.client.workflow.getHandle(workflowId).describe();
    // A closed workflow goes on listing the attempts that were out, and nothing will become of them.
    if (!isOpen(workflow)) return undefined;
    const { raw } = workflow;
    const started = local
      ? raw.pendingWorkflowTask?.startedTime
      : raw.pendingActivities?.find((each) => each.activityId === activityId)?.lastStartedTime;
    return started ? JSON.stringify(started) : undefined;
  }

  /** Whether the server has yet to pass something on from one of these workflows to another. */
  protected async inTransit(all: WorkflowExecutionDescription[]): Promise<boolean> {
    return inTransit(all) || (await cancelInTransit(this.client, all));
  }

  private family(): Promise<WorkflowExecutionDescription[]> {
    return describeAll(this.client, new Set([this.id]));
  }

  /** Its children count too, or a held attempt in one of them would race with the cancellation. */
  private async hasReacted(): Promise<boolean> {
    const all = await this.family();
    if (all.some((each) => isOpen(each) && each.raw.pendingWorkflowTask)) return false;
    if (all.length === 1) return true;
    if (await this.inTransit(all)) return false;
    // They were asked one after another, and work may have passed between them meanwhile.
    const again = await this.family();
    return again.every(({ historyLength }, index) => historyLength === all[index]?.historyLength);
  }

  /** Waits for the workflow to close, through any resets. */
  private async ending(): Promise<Ending | 'terminated' | 'timed-out'> {
    for (let failed = false; ;) {
      try {
        return { result: await this.handle.result() };
      } catch (error) {
        if (!(error instanceof WorkflowFailedError)) throw error;
        const { cause = error } = error;
        // A time-out or a child's termination that the workflow itself throws is a failure like any other.
        if (failed || !(cause instanceof TerminatedFailure || cause instanceof TimeoutFailure))
          return { error: cause };
        const status = await this.status();
        if (status === 'terminated' || status === 'timed-out') return status;
        // After a reset, this cause is the earlier run's, so the result is asked for once more.
        failed = status === 'closed';
      }
    }
  }
}
