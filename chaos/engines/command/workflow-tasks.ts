import type { temporal } from '@temporalio/proto';
import { attributeTypes } from '../../core/attribute-types.js';
import { UsageError } from '../../core/errors.js';
import type { History } from '../../core/history.js';
import type { Call } from './grpc-server.js';
import { activityOf, isLocalActivity } from './local-activity.js';
import {
  fromMs,
  messageOf,
  tokenOf,
  type Command,
  type WorkflowTask,
  type WorkflowTaskCompleted,
} from './messages.js';
import { attributesOf, type Names } from './names.js';
import type { ProxiedTrial } from './proxied-trial.js';
import { SkippedTime } from './skipped-time.js';
import type { Uplink } from './uplink.js';
import { WorkflowRun } from './workflow-run.js';

type Execution = temporal.api.common.v1.IWorkflowExecution;

/** As the Python, Go, Java and TypeScript SDKs put it. */
const UNKNOWN_WORKFLOW =
  /^Workflow class \S+ is not registered|unable to find workflow type|Unknown workflow type|no such function is exported/;

export interface WorkflowTaskOptions {
  trialOf(workflowId: string): ProxiedTrial | undefined;
  /** The worker may be killed. */
  isAlone(): boolean;
  /** A trial's workflow has put a task on this queue. */
  needsQueue(kind: 'workflow' | 'activity', queue: string, name: string): void;
  searchAttributes(types: Record<string, string>): Promise<void>;
  note(text: string): void;
  fail(error: unknown): void;
}

/** Reads the histories that reach a worker, and the commands that it answers with. */
export class WorkflowTasks {
  /** By task token. */
  private readonly open = new Map<string, { trial: ProxiedTrial; run: WorkflowRun }>();

  constructor(
    private readonly uplink: Uplink,
    private readonly names: Names,
    private readonly options: WorkflowTaskOptions,
  ) {}

  async poll(call: Call): Promise<WorkflowTask> {
    return this.handOver(await this.uplink.send<WorkflowTask>(call));
  }

  async history(call: Call): Promise<object> {
    const response = await this.uplink.send<{ history?: History | null }>(call);
    this.read((call.request as { execution: Execution }).execution, response.history);
    return response;
  }

  async completed(call: Call): Promise<object> {
    const request = call.request as WorkflowTaskCompleted;
    const { trial, run } = this.open.get(tokenOf(request)) ?? {};
    this.open.delete(tokenOf(request));
    const sticky = request.stickyAttributes;
    if (sticky) this.names.toServer({ taskQueue: sticky.workerTaskQueue });
    // A killed worker's workflows would otherwise wait 10 s for it.
    if (sticky && this.options.isAlone()) sticky.scheduleToStartTimeout = fromMs(1000);

    for (const command of request.commands ?? []) {
      if (trial) await this.inspect(command);
      trial?.command(run!, command);
      // An eager activity would reach the worker in this call's response, past the polls.
      if (command.scheduleActivityTaskCommandAttributes)
        command.scheduleActivityTaskCommandAttributes.requestEagerExecution = false;
      for (const attributes of attributesOf(command)) this.names.toServer(attributes);
    }
    trial?.taskCompleted(run!);
    const response = await this.uplink.send<{ workflowTask?: WorkflowTask | null }>(call);
    if (response.workflowTask) this.handOver(response.workflowTask);
    return response;
  }

  failed(call: Call): Promise<object> {
    const { trial, run } = this.open.get(tokenOf(call.request)) ?? {};
    this.open.delete(tokenOf(call.request));
    const message = messageOf(call.request.failure ?? {});
    // An unknown child is the saga's own mistake, and becomes a finding.
    if (trial && run!.workflowId === trial.id && UNKNOWN_WORKFLOW.test(message))
      this.options.fail(new UsageError(`The worker does not have the suite's workflow: ${message}`));
    return this.uplink.send(call);
  }

  private async inspect(command: Command): Promise<void> {
    const activity = command.scheduleActivityTaskCommandAttributes;
    const child = command.startChildWorkflowExecutionCommandAttributes;
    if (activity?.taskQueue?.name)
      this.options.needsQueue('activity', activity.taskQueue.name, activity.activityType!.name!);
    if (child?.taskQueue?.name)
      this.options.needsQueue('workflow', child.taskQueue.name, child.workflowType!.name!);
    const marker = command.recordMarkerCommandAttributes;
    if (isLocalActivity(marker)) {
      const name = activityOf(marker);
      this.options.note(
        name
          ? `${name} is a local activity, so neither it nor its calls got any fault.`
          : 'Local activities ran whose names could not be read, so they were not seen as steps.',
      );
    }

    const setter =
      command.upsertWorkflowSearchAttributesCommandAttributes ??
      command.continueAsNewWorkflowExecutionCommandAttributes ??
      child;
    const fields = Object.entries(setter?.searchAttributes?.indexedFields ?? {});
    if (fields.length > 0) await this.options.searchAttributes(attributeTypes(fields));
  }

  private handOver(task: WorkflowTask): WorkflowTask {
    if (!task.workflowExecution) return task;
    this.names.toWorker({ taskQueue: task.workflowExecutionTaskQueue });
    const { trial, run } = this.read(task.workflowExecution, task.history);
    if (trial && !task.query) this.open.set(tokenOf(task), { trial, run });
    return task;
  }

  private read(execution: Execution, history?: History | null): { trial?: ProxiedTrial; run: WorkflowRun } {
    const workflowId = execution.workflowId!;
    const trial = this.options.trialOf(workflowId);
    // One whose trial is over may still have skipped timers in its history.
    const run =
      (execution.runId ? trial?.run(workflowId, execution.runId) : undefined) ??
      new WorkflowRun(workflowId, new SkippedTime());
    if (history?.events) history.events = run.read(history.events);
    for (const attributes of history?.events?.flatMap(attributesOf) ?? []) this.names.toWorker(attributes);
    return { trial, run };
  }
}
