// Two workers poll one queue through it, the earlier code's and the working tree's. Each saga has its own deploy, so
// trials need not wait for one another, nor for a process to start.
import { setMaxListeners } from 'node:events';
import type { LiveDeploy } from '../../trial/live-deploy.js';
import type { Call } from '../command/grpc-server.js';
import {
  tokenOf,
  wordsOf,
  type ActivityTask,
  type WorkflowTask,
  type WorkflowTaskCompleted,
} from '../command/messages.js';
import { isSticky, queueOf } from '../command/names.js';
import { TaskBuffer } from '../command/task-buffer.js';
import type { Transport } from '../command/uplink.js';
import { asksForPin } from '../command/versioning.js';

export type Side = 'old' | 'new';

type Task = ActivityTask & WorkflowTask;

interface SwitchedSaga {
  deploy: LiveDeploy;
  children: Set<string>;
  /** The workflows that worker versioning keeps on the code that they began on. */
  pinned: Set<string>;
  /** By task token. */
  attempts: Map<string, () => void>;
  workflowTasks: Map<string, Task>;
}

export class TaskSwitch {
  /** The types of workflow that the earlier code pins to itself. */
  readonly pinnedTypes = new Set<string>();
  private readonly sagas = new Map<string, SwitchedSaga>();
  private readonly buffers = new Map<string, TaskBuffer<Task>>();
  private readonly ended = new AbortController();

  constructor(private readonly server: Transport) {
    setMaxListeners(0, this.ended.signal);
  }

  /** Returns the function that forgets the saga. */
  add(id: string, deploy: LiveDeploy): () => void {
    const maps = { attempts: new Map<string, () => void>(), workflowTasks: new Map<string, Task>() };
    this.sagas.set(id, { deploy, children: new Set(), pinned: new Set(), ...maps });
    return () => void this.sagas.delete(id);
  }

  /** What one of the two workers takes for Temporal. */
  transport(side: Side): Transport {
    return (call) => this.handle(side, call);
  }

  close(): void {
    this.ended.abort();
    for (const buffer of this.buffers.values()) buffer.close();
  }

  private handle(side: Side, call: Call): Promise<object> {
    const { method, request } = call;
    if (/^poll(Workflow|Activity)TaskQueue$/.test(method) && !isSticky(request)) return this.poll(side, call);
    if (method === 'respondWorkflowTaskCompleted') this.completed(side, request);
    else if (method.startsWith('respondActivityTask'))
      for (const { attempts } of this.sagas.values()) attempts.get(tokenOf(request))?.();
    return this.server(call);
  }

  private poll(side: Side, { method, request, signal }: Call): Promise<Task> {
    const bufferOf = (side: Side): TaskBuffer<Task> => {
      const key = [side, method, queueOf(request)].join(' ');
      return this.buffers.get(key) ?? this.buffers.set(key, new TaskBuffer()).get(key)!;
    };
    const fetch = async (): Promise<void> => {
      const task = (await this.server({ method, request, signal: this.ended.signal })) as Task;
      if (task.taskToken?.length) bufferOf(this.sideOf(task)).offer(() => task);
    };
    return this.ended.signal.aborted ? new Promise(() => {}) : bufferOf(side).take(fetch, signal);
  }

  private sideOf(task: Task): Side {
    const { workflowId, runId } = task.workflowExecution as { workflowId: string; runId: string };
    const [, saga] =
      [...this.sagas].find(([id, { children }]) => workflowId.includes(id) || children.has(workflowId)) ?? [];
    if (!saga) return 'new';
    const { activityType, activityId, attempt } = task;
    if (activityType) {
      const ends = saga.deploy.attemptIsDue(
        { activity: activityType.name!, words: wordsOf(task) },
        `${runId}/${activityId}`,
        attempt!,
      );
      saga.attempts.set(tokenOf(task), ends);
    } else saga.workflowTasks.set(tokenOf(task), task);
    return saga.deploy.isDone && !saga.pinned.has(workflowId) ? 'new' : 'old';
  }

  private completed(side: Side, request: WorkflowTaskCompleted): void {
    // Each further task has to come through a poll of the shared queue, with its whole history.
    request.stickyAttributes = undefined;
    request.returnNewWorkflowTask = request.forceCreateNewWorkflowTask;
    for (const { scheduleActivityTaskCommandAttributes: activity } of request.commands ?? [])
      if (activity) activity.requestEagerExecution = false;

    const token = tokenOf(request);
    const saga = [...this.sagas.values()].find(({ workflowTasks }) => workflowTasks.has(token));
    if (!saga) return;
    const { workflowExecution, workflowType } = saga.workflowTasks.get(token)!;
    saga.workflowTasks.delete(token);
    const children = (request.commands ?? []).flatMap(
      (command) => command.startChildWorkflowExecutionCommandAttributes?.workflowId ?? [],
    );
    for (const child of children) saga.children.add(child);
    if (side === 'old' && asksForPin(request)) {
      this.pinnedTypes.add(workflowType!.name!);
      // A child starts on the version that its parent is pinned to.
      for (const id of [workflowExecution!.workflowId!, ...children]) saga.pinned.add(id);
    }
    saga.deploy.workflowTaskEnded();
  }
}
