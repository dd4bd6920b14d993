import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import type { History } from '../core/history.js';
import type { Call } from '../engines/command/grpc-server.js';
import type { WorkflowTask } from '../engines/command/messages.js';
import { toServer, type Transport } from '../engines/command/uplink.js';
import { unlessGone } from '../engines/temporal/unless-gone.js';
import { readReset, type Reset } from './resets.js';

/** Temporal's `WORKFLOW_TASK_FAILED_CAUSE_RESET_STICKY_TASK_QUEUE`, which blames no code. */
const WORKER_LEFT = 13;

/** Stands between a worker and Temporal, and holds a reset run's first task until the services are ready for it. */
export class ResetGate {
  /** The workflows that the present worker has had a task of. */
  readonly served = new Set<string>();
  private readonly knownRuns = new Set<string>();
  private readonly asFirstRuns = new Set<string>();
  private readonly turn = pLimit(1);
  private readonly send: Transport;
  private workers = 0;

  constructor(
    private readonly client: Client,
    private readonly prepare: (reset: Reset) => Promise<void>,
  ) {
    this.send = toServer(client.connection);
  }

  /** No task passes meanwhile. */
  whileShut<T>(work: () => Promise<T>): Promise<T> {
    return this.turn(work);
  }

  /** The tasks that were fetched for the present worker go back to Temporal. */
  dropWorker(): void {
    this.workers++;
    this.served.clear();
  }

  /** That run needs nothing prepared. */
  admit(runId: string): void {
    this.knownRuns.add(runId);
  }

  /** Code that looks for the runs which this one replaces would expect their effects, as the library's record does. */
  hideEarlierRuns(runId: string): void {
    this.asFirstRuns.add(runId);
  }

  readonly handle = async (call: Call): Promise<object> => {
    if (call.method === 'pollWorkflowTaskQueue') return this.poll(call);
    const response = await this.send(call);
    const { execution } = call.request as { execution?: { runId?: string } };
    if (call.method === 'getWorkflowExecutionHistory' && this.asFirstRuns.has(execution?.runId ?? ''))
      for (const event of (response as { history?: History }).history?.events ?? [])
        if (event.workflowTaskFailedEventAttributes) event.workflowTaskFailedEventAttributes.baseRunId = '';
    return response;
  };

  private async poll(call: Call): Promise<object> {
    const worker = await this.turn(() => this.workers);
    const task: WorkflowTask = await this.send(call);
    if (!task.workflowExecution || task.query) return task;
    const { workflowId, runId } = task.workflowExecution as { workflowId: string; runId: string };
    await this.turn(() => this.examine(workflowId, runId));
    if (worker === this.workers) return (this.served.add(workflowId), task);

    const { namespace } = this.client.options;
    const failure = { message: "saga-chaos ui started the suite's worker and services anew" };
    // It may have timed out by now, and is then handed out again as well.
    await this.client.workflowService
      .respondWorkflowTaskFailed({ namespace, taskToken: task.taskToken, cause: WORKER_LEFT, failure })
      .catch(() => {});
    return {};
  }

  private async examine(workflowId: string, runId: string): Promise<void> {
    if (this.knownRuns.has(runId)) return;
    this.admit(runId);
    const history = await unlessGone(this.client.workflow.getHandle(workflowId, runId).fetchHistory());
    const reset = history && readReset(workflowId, runId, history);
    if (reset) await this.prepare(reset);
  }
}
