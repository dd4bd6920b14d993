// The calls of Temporal's client that the simulator answers.
import { randomUUID } from 'node:crypto';
import type { temporal } from '@temporalio/proto';
import { proto } from '../../worker/sdk-internals.js';
import { alreadyCompleted, serviceError } from './failures.js';
import { long, msOf, timeOf } from './messages.js';
import type { Closing, WorkflowRun } from './workflow-run.js';
import type { Workflows } from './workflows.js';

const { enums, workflowservice } = proto.temporal.api;
const { WorkflowIdConflictPolicy: Conflict, UpdateWorkflowExecutionLifecycleStage: Stage } = enums.v1;
const COMPLETED = Stage.UPDATE_WORKFLOW_EXECUTION_LIFECYCLE_STAGE_COMPLETED;
const ACCEPTED = Stage.UPDATE_WORKFLOW_EXECUTION_LIFECYCLE_STAGE_ACCEPTED;

type Service = temporal.api.workflowservice.v1.WorkflowService;
type Method = Extract<keyof Service, `${string}Workflow${string}`>;
type Request<Name extends Method> = Parameters<Service[Name]>[0];
type Reply<Name extends Method> = Partial<Awaited<ReturnType<Service[Name]>>>;

/** Thrown for a request that only the real server can answer. */
export class NotSimulated extends Error {}

function closeEvent({
  status,
  result,
  failure,
  retryState,
  reason,
  next,
}: Closing): temporal.api.history.v1.IHistoryEvent {
  const newExecutionRunId = next?.runId;
  const events = {
    COMPLETED: {
      workflowExecutionCompletedEventAttributes: { result: { payloads: result ? [result] : [] } },
    },
    FAILED: { workflowExecutionFailedEventAttributes: { failure, retryState, newExecutionRunId } },
    CANCELED: { workflowExecutionCanceledEventAttributes: {} },
    TERMINATED: { workflowExecutionTerminatedEventAttributes: { reason } },
    CONTINUED_AS_NEW: { workflowExecutionContinuedAsNewEventAttributes: { newExecutionRunId } },
    TIMED_OUT: { workflowExecutionTimedOutEventAttributes: { retryState, newExecutionRunId } },
  };
  return events[status];
}

export class WorkflowService {
  constructor(
    private readonly workflows: Workflows,
    private readonly taskQueue: string,
  ) {}

  startWorkflowExecution(request: Request<'startWorkflowExecution'>): Reply<'startWorkflowExecution'> {
    const open = this.workflows.open.find(({ workflowId }) => workflowId === request.workflowId);
    const policy = request.workflowIdConflictPolicy;
    if (open && policy === Conflict.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING)
      return { runId: open.runId, started: false };
    if (policy === Conflict.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING)
      open?.terminate('terminated by a new start');
    const options = {
      workflowId: request.workflowId,
      workflowType: request.workflowType!.name,
      arguments: request.input?.payloads,
      headers: request.header?.fields,
      memo: request.memo,
      searchAttributes: request.searchAttributes,
      retryPolicy: request.retryPolicy,
      cronSchedule: request.cronSchedule,
      priority: request.priority,
      workflowExecutionTimeout: request.workflowExecutionTimeout,
      workflowRunTimeout: request.workflowRunTimeout,
      workflowTaskTimeout: request.workflowTaskTimeout,
    };
    const run = this.workflows.start(
      options,
      request.workflowIdReusePolicy,
      msOf(request.workflowStartDelay),
    );
    if (!run) throw serviceError('ALREADY_EXISTS', 'Workflow execution already started');
    return { runId: run.runId, started: true };
  }

  signalWithStartWorkflowExecution(
    request: Request<'signalWithStartWorkflowExecution'>,
  ): Reply<'signalWithStartWorkflowExecution'> {
    const { workflowId, signalName, signalInput: input, header } = request;
    const workflowIdConflictPolicy =
      request.workflowIdConflictPolicy || Conflict.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING;
    const started = this.startWorkflowExecution({ ...request, workflowIdConflictPolicy });
    this.signalWorkflowExecution({ workflowExecution: { workflowId }, signalName, input, header });
    return started;
  }

  signalWorkflowExecution(request: Request<'signalWorkflowExecution'>): object {
    const { workflowExecution, signalName, input, header } = request;
    this.openRun(workflowExecution).tell({
      signalWorkflow: { signalName, input: input?.payloads, headers: header?.fields },
    });
    return {};
  }

  requestCancelWorkflowExecution({
    workflowExecution,
    reason,
  }: Request<'requestCancelWorkflowExecution'>): object {
    const run = this.run(workflowExecution);
    if (run.open) run.cancel(reason);
    return {};
  }

  terminateWorkflowExecution({ workflowExecution, reason }: Request<'terminateWorkflowExecution'>): object {
    this.openRun(workflowExecution).terminate(reason ?? '');
    return {};
  }

  async queryWorkflow(request: Request<'queryWorkflow'>): Promise<Reply<'queryWorkflow'>> {
    const { queryType, queryArgs, header } = request.query!;
    const run = this.run(request.execution);
    const unusual =
      (request.queryRejectCondition ?? 0) > enums.v1.QueryRejectCondition.QUERY_REJECT_CONDITION_NONE;
    if (!run.open && (unusual || run.tasks.steps.length === 0))
      throw new NotSimulated('a query of a closed workflow');
    const query = {
      queryId: randomUUID(),
      queryType,
      arguments: queryArgs?.payloads,
      headers: header?.fields,
    };
    const { succeeded, failed } = await run.tasks.query(query);
    // An older SDK sends an empty success along with each failure.
    if (failed || !succeeded) throw serviceError('INVALID_ARGUMENT', failed?.message ?? '');
    return { queryResult: { payloads: succeeded.response ? [succeeded.response] : [] } };
  }

  async updateWorkflowExecution(
    request: Request<'updateWorkflowExecution'>,
  ): Promise<Reply<'updateWorkflowExecution'>> {
    const { meta, input } = request.request!;
    const id = meta!.updateId!;
    const run = this.run(request.workflowExecution);
    let update = run.updates.get(id);
    if (!update) {
      if (!run.open) throw alreadyCompleted();
      update = run.updates.add(id);
      const given = { name: input!.name, input: input!.args?.payloads, headers: input!.header?.fields };
      run.tell({ doUpdate: { ...given, id, protocolInstanceId: id, meta, runValidator: true } });
    }
    // The client sends it again by itself, and so reaches any run that has taken over.
    if (!(await update.seen.promise)) return this.updateWorkflowExecution(request);
    const outcome =
      request.waitPolicy?.lifecycleStage === COMPLETED ? await update.outcome.promise : update.result;
    const updateRef = { workflowExecution: run.scheduler.workflowExecution, updateId: id };
    return { updateRef, outcome, stage: outcome ? COMPLETED : ACCEPTED };
  }

  async pollWorkflowExecutionUpdate({
    updateRef,
  }: Request<'pollWorkflowExecutionUpdate'>): Promise<Reply<'pollWorkflowExecutionUpdate'>> {
    const update = this.run(updateRef!.workflowExecution).updates.get(updateRef!.updateId!);
    if (!update) throw serviceError('NOT_FOUND', 'update not found');
    return { updateRef, outcome: await update.outcome.promise, stage: COMPLETED };
  }

  async getWorkflowExecutionHistory(
    request: Request<'getWorkflowExecutionHistory'>,
  ): Promise<Reply<'getWorkflowExecutionHistory'>> {
    if (
      request.historyEventFilterType !== enums.v1.HistoryEventFilterType.HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT
    )
      throw new NotSimulated("reading a workflow's history");
    return { history: { events: [closeEvent(await this.run(request.execution).closed.promise)] } };
  }

  describeWorkflowExecution({
    execution,
  }: Request<'describeWorkflowExecution'>): Reply<'describeWorkflowExecution'> {
    const run = this.run(execution);
    const { options, tasks, history } = run;
    return workflowservice.v1.DescribeWorkflowExecutionResponse.fromObject({
      workflowExecutionInfo: {
        execution: run.scheduler.workflowExecution,
        type: { name: options.workflowType },
        taskQueue: this.taskQueue,
        status:
          enums.v1.WorkflowExecutionStatus[`WORKFLOW_EXECUTION_STATUS_${run.closing?.status ?? 'RUNNING'}`],
        startTime: options.startTime,
        historyLength: long(history.length),
        historySizeBytes: long(history.bytes),
        memo: { fields: run.memo },
        searchAttributes: { indexedFields: run.searchAttributes },
        parentExecution: options.parentWorkflowInfo,
        rootExecution: options.rootWorkflow,
        firstRunId: options.firstExecutionRunId,
      },
      workflowExtendedInfo: { cancelRequested: run.cancelRequested },
      pendingWorkflowTask:
        run.open && tasks.pending ? { startedTime: timeOf(tasks.task?.startedAt) } : undefined,
      pendingActivities: [...run.activities.values()].map((activity) => activity.describe()),
      pendingChildren: this.workflows.open
        .filter((child) => child.options.parentWorkflowInfo?.runId === run.runId)
        .map(({ workflowId, runId, options }) => ({
          workflowId,
          runId,
          workflowTypeName: options.workflowType,
        })),
    });
  }

  private run(execution: temporal.api.common.v1.IWorkflowExecution | null | undefined): WorkflowRun {
    const run = this.workflows.find(execution!.workflowId, execution!.runId);
    if (!run) throw serviceError('NOT_FOUND', 'workflow not found');
    return run;
  }

  private openRun(execution: temporal.api.common.v1.IWorkflowExecution | null | undefined): WorkflowRun {
    const run = this.run(execution);
    if (!run.open) throw alreadyCompleted();
    return run;
  }
}
