import type { coresdk } from '@temporalio/proto';
import { proto } from '../../worker/sdk-internals.js';
import type { Attempt } from './attempt.js';
import { childCancelled, childFailure, externalNotFound } from './failures.js';
import {
  ParentClosePolicy,
  TimeoutType,
  type Command,
  type StartChild,
  type StartOptions,
} from './messages.js';
import type { TrialServer } from './trial-server.js';
import { indexedFields, WorkflowRun, type Closing, type Relatives } from './workflow-run.js';

const { WorkflowIdReusePolicy } = proto.temporal.api.enums.v1;
const { StartChildWorkflowExecutionFailedCause: StartFailure } = proto.coresdk.child_workflow;

interface Child {
  parent: WorkflowRun;
  command: StartChild;
  /** Its first run's. */
  runId: string;
}

function resultOf({ command, runId }: Child, closing: Closing): coresdk.child_workflow.IChildWorkflowResult {
  const child = { ...command, runId };
  const { status, result, failure, retryState } = closing;
  if (status === 'COMPLETED') return { completed: { result } };
  if (status === 'CANCELED') return childCancelled(child);
  const timeoutFailureInfo = { timeoutType: TimeoutType.TIMEOUT_TYPE_START_TO_CLOSE };
  const [verb, cause] =
    status === 'FAILED'
      ? ['failed', failure!]
      : status === 'TIMED_OUT'
        ? ['timed out', { message: 'Timed out', timeoutFailureInfo }]
        : ['terminated', { message: 'Terminated', terminatedFailureInfo: {} }];
  return { failed: { failure: childFailure(child, `Child Workflow execution ${verb}`, cause, retryState) } };
}

/** One trial's workflows, and what they do to each other. */
export class Workflows implements Relatives {
  /** In the order they started. */
  readonly runs: WorkflowRun[] = [];
  /** A workflow acted on a failure or a cancellation, or was ended, while another branch was at work. */
  raced = false;
  /** Those that have yet to end, by workflow id. */
  private readonly children = new Map<string, Child>();

  constructor(
    private readonly server: TrialServer,
    private readonly onStart: (run: WorkflowRun) => void,
  ) {}

  get open(): WorkflowRun[] {
    return this.runs.filter((run) => run.open);
  }

  /** Those whose result is awaited. */
  get attempts(): { scheduling: string; attempt: Attempt }[] {
    return this.runs
      .flatMap((run) => [...run.activities.values(), ...run.tasks.localActivities.running.values()])
      .flatMap(({ scheduling, attempt }) => (attempt ? { scheduling, attempt } : []));
  }

  /** Whether code is running whose end is awaited, so that no time can be skipped. */
  get busy(): boolean {
    return this.runs.some(({ tasks }) => tasks.busy) || this.attempts.some(({ attempt }) => attempt.running);
  }

  /** The latest run, unless one is named. */
  find(workflowId?: string | null, runId?: string | null): WorkflowRun | undefined {
    return this.runs.findLast((run) => run.workflowId === workflowId && (!runId || run.runId === runId));
  }

  /** Returns nothing if the id is taken. */
  start(options: StartOptions, reuse?: number | null, delayMs = 0): WorkflowRun | undefined {
    const earlier = this.find(options.workflowId);
    if (earlier && reuse === WorkflowIdReusePolicy.WORKFLOW_ID_REUSE_POLICY_TERMINATE_IF_RUNNING)
      earlier.terminate('TerminateIfRunning WorkflowIdReusePolicy');
    const taken =
      earlier &&
      (earlier.open ||
        reuse === WorkflowIdReusePolicy.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE ||
        (reuse === WorkflowIdReusePolicy.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY &&
          earlier.closing!.status === 'COMPLETED'));
    return taken ? undefined : this.add(options, delayMs);
  }

  follow(run: WorkflowRun, options: StartOptions, delayMs: number): WorkflowRun {
    return this.add({ ...options, continuedFromExecutionRunId: run.runId }, delayMs);
  }

  carryOut(run: WorkflowRun, command: Command): boolean {
    const { startChildWorkflowExecution: child, cancelChildWorkflowExecution: cancelChild } = command;
    const { signalExternalWorkflowExecution: signal, requestCancelExternalWorkflowExecution: cancel } =
      command;
    if (child) this.startChild(run, child);
    else if (cancelChild) {
      for (const [id, { parent, command }] of this.children)
        if (parent === run && command.seq === cancelChild.childWorkflowSeq)
          this.find(id)!.cancel(cancelChild.reason);
    } else if (signal) {
      const target = this.target(run, signal.workflowExecution ?? { workflowId: signal.childWorkflowId });
      const { seq, signalName, args: input, headers } = signal;
      if (target?.open) target.tell({ signalWorkflow: { signalName, input, headers } });
      run.tell({
        resolveSignalExternalWorkflow: { seq, failure: target?.open ? null : externalNotFound('signal') },
      });
    } else if (cancel) {
      const target = this.target(run, cancel.workflowExecution!);
      target?.cancel(cancel.reason);
      // The server takes a request to cancel a workflow that has closed.
      const failure = target ? null : externalNotFound('cancel');
      run.tell({ resolveRequestCancelExternalWorkflow: { seq: cancel.seq, failure } });
    } else return false;
    return true;
  }

  /** An attempt that was lost with its worker counts too, as Temporal's engine retries it after a shortened wait. */
  reacts(run: WorkflowRun): void {
    this.raced ||=
      this.open.some((other) => other !== run && other.tasks.pending) ||
      this.attempts.some(
        ({ scheduling, attempt }) =>
          attempt.unheard || (attempt.running && !this.server.wasFaulted(scheduling)),
      );
  }

  /** A fault is about to end the saga at one of its attempts. How far any other branch has got depends on the engine. */
  interrupted(): void {
    const activities = this.open.flatMap((run) => [...run.activities, ...run.tasks.localActivities.running]);
    const starting = this.open.filter(
      ({ tasks }) => tasks.pending && tasks.localActivities.running.size === 0,
    );
    this.raced ||= activities.length + starting.length > 1;
  }

  closed(run: WorkflowRun): void {
    const child = this.children.get(run.workflowId);
    if (child && !run.closing!.next) {
      this.children.delete(run.workflowId);
      const result = resultOf(child, run.closing!);
      child.parent.tell({ resolveChildWorkflowExecution: { seq: child.command.seq, result } });
    }
    for (const [id, { parent, command }] of this.children) {
      if (parent !== run || command.parentClosePolicy === ParentClosePolicy.PARENT_CLOSE_POLICY_ABANDON)
        continue;
      if (command.parentClosePolicy === ParentClosePolicy.PARENT_CLOSE_POLICY_REQUEST_CANCEL)
        this.find(id)!.cancel();
      else this.find(id)!.terminate('by parent close policy');
    }
  }

  private add(options: StartOptions, delayMs: number): WorkflowRun {
    const run = new WorkflowRun(this.server, this, options, delayMs);
    this.runs.push(run);
    this.onStart(run);
    return run;
  }

  private target(
    sender: WorkflowRun,
    { workflowId, runId }: coresdk.common.INamespacedWorkflowExecution,
  ): WorkflowRun | undefined {
    // It may be running on the real server, or belong to another trial.
    if (!this.find(workflowId)) this.server.decline('a workflow addresses one that its trial did not start');
    if (workflowId === sender.workflowId) this.server.decline('a workflow addresses itself');
    return this.find(workflowId, runId);
  }

  private startChild(parent: WorkflowRun, command: StartChild): void {
    const { seq, workflowId, workflowType, namespace } = command;
    const execution = parent.scheduler.workflowExecution!;
    const options: StartOptions = {
      workflowId,
      workflowType,
      arguments: command.input,
      headers: command.headers,
      memo: { fields: command.memo },
      searchAttributes: { indexedFields: indexedFields(command.searchAttributes) },
      retryPolicy: command.retryPolicy,
      cronSchedule: command.cronSchedule,
      priority: command.priority,
      workflowExecutionTimeout: command.workflowExecutionTimeout,
      workflowRunTimeout: command.workflowRunTimeout,
      workflowTaskTimeout: command.workflowTaskTimeout,
      parentWorkflowInfo: { namespace, ...execution },
      rootWorkflow: parent.options.rootWorkflow ?? execution,
    };
    const run = this.start(options, command.workflowIdReusePolicy);
    if (run) this.children.set(workflowId!, { parent, command, runId: run.runId });
    const cause = StartFailure.START_CHILD_WORKFLOW_EXECUTION_FAILED_CAUSE_WORKFLOW_ALREADY_EXISTS;
    const outcome = run
      ? { succeeded: { runId: run.runId } }
      : { failed: { workflowId, workflowType, cause } };
    parent.tell({ resolveChildWorkflowExecutionStart: { seq, ...outcome } });
  }
}
