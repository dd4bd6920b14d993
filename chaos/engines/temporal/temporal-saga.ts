import type { Client } from '@temporalio/client';
import type { RetryPolicy } from '@temporalio/common';
import { explain } from '../../core/errors.js';
import type { History } from '../../core/history.js';
import { markdownText } from '../../core/printable.js';
import { shortRetryMs, TRIAL_KEY, type TrialMemo } from '../../core/trial-memo.js';
import { searchAttributesOf } from '../../servers/search-attributes.js';
import type { TemporalServer } from '../../servers/temporal.js';
import type { RunningSuite } from '../../suite/running-suite.js';
import type { Rest, RestChecks, Saga, SagaRequest, TrialWorker } from '../../trial/engine.js';
import { failTrial } from '../../trial/trial-error.js';
import { awaitRest } from './await-rest.js';
import { Clock } from './clock.js';
import type { Replayer } from './replayer.js';
import { backOffOf } from './sandbox/retry-policy.js';
import { unlessGone } from './unless-gone.js';
import type { PooledSaga } from './worker-pool.js';
import { TemporalWorkflow } from './workflow-control.js';

export interface SagaOptions {
  suite: RunningSuite;
  server: TemporalServer;
  /** Absent if the harness does not have the workflows' code. */
  replayer?: Replayer;
  realWaits: boolean;
  /** A deploy changes its worker, so an activity that the worker lacks is no mistake of the suite's. */
  deploys?: boolean;
  fail: (error: unknown) => void;
}

/** A reset copies the start event, so the new run's summary cannot be changed. */
const AFTER_RESET =
  'If you reset this workflow, the new run meets no faults. Temporal still copies this text and the ' +
  'Chaos search attributes to it, and they describe only the trial. Under `ui --live`, only a reset to the first ' +
  "workflow task starts from the trial's state.";

function withShortWaits(retry: RetryPolicy): RetryPolicy {
  const { initialMs, maximumMs } = backOffOf(retry);
  return { ...retry, initialInterval: shortRetryMs(initialMs), maximumInterval: shortRetryMs(maximumMs) };
}

/** One trial's saga on a Temporal server. */
export class TemporalSaga extends TemporalWorkflow implements Saga {
  readonly clock: Clock;

  constructor(
    private readonly options: SagaOptions,
    private readonly pooled: Pick<PooledSaga, 'id' | 'observer' | 'workflows'> & { worker: TrialWorker },
    private readonly leavePool: () => void,
  ) {
    super(options.suite.world.client, pooled.id);
    this.clock = new Clock(this.client);
  }

  /** Starts the saga as its users would, with no parent. */
  async start({
    args,
    name,
    faults,
    kinds,
    fragile,
    executionTimeoutMs,
    options: own = {},
    ...waits
  }: SagaRequest): Promise<void> {
    const { suite, server, realWaits, fail } = this.options;
    const options = {
      ...own,
      retry: own.retry && !realWaits ? withShortWaits(own.retry) : own.retry,
      taskQueue: this.pooled.worker.taskQueue,
      args,
      memo: { [TRIAL_KEY]: { trial: this.id, plan: faults, ...waits } satisfies TrialMemo },
      staticSummary: markdownText(faults.join('; then ')).slice(0, 90),
      staticDetails: [
        `**Trial** ${markdownText(name)}`,
        ...faults.map((fault) => `- ${markdownText(fault)}`),
        AFTER_RESET,
      ].join('\n\n'),
      searchAttributes: server.own ? searchAttributesOf(suite.name, name, kinds) : undefined,
      // A workflow task that dies with its worker is given up on only after this.
      workflowTaskTimeout: fragile ? ('2s' as const) : own.workflowTaskTimeout,
      workflowExecutionTimeout: executionTimeoutMs ?? own.workflowExecutionTimeout,
    };
    const { workflow } = suite.definition;
    await this.begin({
      workflow,
      options,
      outcomeOf: (ending) => suite.outcome(ending),
      fail: (error) => failTrial(this.pooled.observer.recorder, error, fail),
    });
  }

  awaitRest(checks: RestChecks): Promise<Rest | undefined> {
    return awaitRest(
      {
        ...this.options,
        ...this.pooled,
        clock: this.clock,
        closed: this.closed,
        expire: () => this.expire(),
      },
      checks,
    );
  }

  async close(rest?: Rest): ReturnType<Saga['close']> {
    const { workflows, worker } = this.pooled;
    const replays = [...workflows].map((workflowId) => this.replay(workflowId));
    const [history] = await Promise.all(replays).finally(this.leavePool);
    const isParked = rest?.outcome === 'needs-attention';
    const mayBeOpen = !rest || isParked || rest.open || workflows.size > 1;
    const open = mayBeOpen ? await terminateAll(this.client, workflows) : [];
    const { namespace } = this.options.server;
    const parked = isParked ? open.at(-1) : undefined;
    return {
      history: history!,
      workflow: { namespace, workflowId: this.id, taskQueue: worker.taskQueue, parked },
    };
  }

  /** Replays a workflow's latest run, and the runs that it continues. */
  private async replay(workflowId: string, runId?: string): Promise<History> {
    const history = await this.client.workflow.getHandle(workflowId, runId).fetchHistory();
    const error = await this.options.replayer?.replay(workflowId, history);
    if (error) this.pooled.observer.recorder.add({ type: 'replay-failed', error: explain(error) });
    const earlier = history.events![0]!.workflowExecutionStartedEventAttributes?.continuedExecutionRunId;
    if (earlier) await this.replay(workflowId, earlier);
    return history;
  }
}

/** Ends those that are still open: parked, stuck or interrupted. Returns their ids. */
export async function terminateAll(client: Client, workflows: Set<string>): Promise<string[]> {
  const ended: string[] = [];
  for (const id of workflows)
    if (await unlessGone(client.workflow.getHandle(id).terminate('The saga-chaos trial is over')))
      ended.push(id);
  return ended;
}
