import { msToTs } from '@temporalio/common';
import type { temporal } from '@temporalio/proto';
import { ActivityTasks } from './activity-tasks.js';
import type { Call } from './grpc-server.js';
import type { ActivityTask } from './messages.js';
import { queueOf, type Names } from './names.js';
import { Uplink, type Transport } from './uplink.js';
import { WorkflowTasks, type WorkflowTaskOptions } from './workflow-tasks.js';

export interface TemporalProxyOptions extends WorkflowTaskOptions {
  transport: Transport;
  names: Names;
  /** Takes over a task, unless it belongs to no trial. */
  claim(task: ActivityTask, queue: string, tasks: ActivityTasks): boolean;
  /** Whether the worker's own program starts a saga of the kind under test, for no trial. */
  isOwnSaga(start: Start): boolean;
}

type Start = temporal.api.workflowservice.v1.IStartWorkflowExecutionRequest;

const USE_EXISTING = 2;
const PARKED_MS = 86_400_000;

/** A script that runs one saga ends with it, and its worker too. On a queue that nobody polls, that saga lasts. */
function park(start: Start): void {
  Object.assign(start, {
    taskQueue: { name: 'saga-chaos-parked' },
    // Each copy of the worker may give the same id.
    ...{ workflowIdReusePolicy: 0, workflowIdConflictPolicy: USE_EXISTING },
    ...{ workflowExecutionTimeout: msToTs(PARKED_MS), workflowRunTimeout: null },
  });
}

/** What one life of a worker's process takes for Temporal. */
export class TemporalProxy {
  readonly uplink: Uplink;
  readonly activities: ActivityTasks;
  /** The queues that it has polled, by its own names for them. */
  readonly polled = { workflow: new Set<string>(), activity: new Set<string>() };
  connected = false;
  sdk?: string;
  /** How many of its calls await their answers. */
  waiting = 0;
  private readonly workflows: WorkflowTasks;

  constructor(private readonly options: TemporalProxyOptions) {
    const { transport, names } = options;
    this.uplink = new Uplink(transport);
    this.workflows = new WorkflowTasks(this.uplink, names, options);
    this.activities = new ActivityTasks(this.uplink, names, (task, queue) =>
      options.claim(task, queue, this.activities),
    );
  }

  get hasPolled(): boolean {
    return this.polled.workflow.size + this.polled.activity.size > 0;
  }

  async handle(call: Call): Promise<object> {
    this.connected = true;
    this.sdk = call.sdk ?? this.sdk;
    this.waiting++;
    try {
      return await this.route(call);
    } finally {
      this.waiting--;
    }
  }

  private route(call: Call): Promise<object> {
    const { method, request } = call;
    const queue = queueOf(request);
    this.options.names.request(request);
    // An eager start would hand the first task over in its response, past the polls.
    Reflect.deleteProperty(request, 'requestEagerExecution');

    switch (method) {
      case 'pollWorkflowTaskQueue':
        if (queue) this.polled.workflow.add(queue);
        return this.workflows.poll(call);
      case 'respondWorkflowTaskCompleted':
        return this.workflows.completed(call);
      case 'respondWorkflowTaskFailed':
        return this.workflows.failed(call);
      case 'getWorkflowExecutionHistory':
        return this.workflows.history(call);
      case 'pollActivityTaskQueue':
        this.polled.activity.add(queue);
        return this.activities.poll(call, queue);
      case 'respondActivityTaskCompleted':
      case 'respondActivityTaskFailed':
      case 'respondActivityTaskCanceled':
        return this.activities.report(call);
      case 'recordActivityTaskHeartbeat':
        return this.activities.heartbeat(call);
      case 'startWorkflowExecution':
        if (this.options.isOwnSaga(request as Start)) park(request as Start);
        return this.uplink.send(call);
      default:
        return this.uplink.send(call);
    }
  }
}
