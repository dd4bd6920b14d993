import {
  ActivityCancellationType,
  CancellationScope,
  proxyActivities,
  workflowInfo,
} from '@temporalio/workflow';
import type { Job } from '../scheduler/batch-workflow.js';

/** What any machine of the run can do. */
export interface RunnerActivities {
  /** Resolves to the packed trial, or to `null` if that is too large to pass through Temporal. */
  tryPlan: (job: Job) => Promise<string | null>;
}

/** What only the machine that started the run can. */
export interface CoordinatorActivities {
  /** With `null`, the coordinator runs the plan itself. Resolves to `false` once the search is to stop. */
  hear: (index: number, packed: string | null) => Promise<boolean>;
  stayAlive: () => Promise<void>;
}

// Each result is in the history twice, so these keep that below Temporal's 50 MB.
export const MOST_PACKED = 64_000;
const MOST_UNDER_WAY = 256;
const MOST_HISTORY_BYTES = 10_000_000;

export const HEARTBEAT_MS = 2000;
const heartbeatTimeout = 10 * HEARTBEAT_MS;

const { hear } = proxyActivities<CoordinatorActivities>({ startToCloseTimeout: '1m' });

/** Open for as long as the coordinator lives and searches this suite. Workers watch it. */
export function openRun(): Promise<void> {
  const options = {
    startToCloseTimeout: '365d',
    heartbeatTimeout: 3 * heartbeatTimeout,
    retry: { maximumAttempts: 1 },
  } as const;
  return proxyActivities<CoordinatorActivities>(options).stayAlive();
}

/**
 * Offers jobs to whichever machine has room. Temporal takes one result for each, however often it was run. The batch
 * may end before it has come to them all.
 */
export async function sharedBatch(taskQueue: string, jobs: Job[]): Promise<void> {
  const { tryPlan } = proxyActivities<RunnerActivities>({
    taskQueue,
    startToCloseTimeout: '1h',
    heartbeatTimeout,
    retry: { maximumAttempts: 5 },
    // A trial that has begun runs to its end, and counts.
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });
  const scope = new CancellationScope();

  async function work(): Promise<void> {
    while (jobs.length > 0 && !scope.consideredCancelled && workflowInfo().historySize < MOST_HISTORY_BYTES) {
      const job = jobs.shift()!;
      const packed = await tryPlan(job).catch(() => null);
      if (packed === null && scope.consideredCancelled) return;
      if (!(await CancellationScope.nonCancellable(() => hear(job.index, packed)))) scope.cancel();
    }
  }
  await scope.run(() => Promise.all(Array.from({ length: MOST_UNDER_WAY }, work)));
}
