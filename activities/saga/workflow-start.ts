// Works out which start a run belongs to. Temporal's first run id outlasts retries, resets and continue-as-new, as a
// start does. But all ticks of a cron schedule share it, and a child gets a new one when its parent repeats itself.
import { tsToMs } from '@temporalio/common';
import { hashChain } from '../../workflows/saga/keys.js';
import { historyOf } from './history.js';
import type { HistoryEvent, Run } from './history.js';

export interface Start {
  id: string;
  /** The run with which it began, in this workflow or in one above it. */
  origin: Run;
  /** When this workflow last continued as new, in milliseconds, or 0. */
  continuedAt: number;
  /** The same for the workflows above it. */
  parentContinuedAt: number;
  /** Temporal no longer keeps a workflow above it, so `id` may have been another. */
  orphaned?: boolean;
}

/** The first event of the run, or of the earliest attempt that it retries and that Temporal still keeps. */
async function firstAttempt(run: Run): Promise<HistoryEvent | undefined> {
  const [event] = await historyOf(run, 1);
  const { attempt, continuedExecutionRunId: runId } = event?.workflowExecutionStartedEventAttributes ?? {};
  return (runId && attempt! > 1 && (await firstAttempt({ ...run, runId }))) || event;
}

/** When a run began, in milliseconds. One that Temporal no longer keeps began long ago. */
export async function startTimeOf(run: Run): Promise<number> {
  const [event] = await historyOf(run, 1);
  return event ? tsToMs(event.eventTime) : 0;
}

/** Nothing is returned for a run that Temporal no longer keeps. */
export async function startOf(run: Run): Promise<Start | undefined> {
  const event = await firstAttempt(run);
  if (!event) return undefined;
  const { workflowId } = run;
  const started = event.workflowExecutionStartedEventAttributes!;
  const { cronSchedule, continuedExecutionRunId, attempt } = started;
  const isTick = Boolean(cronSchedule && continuedExecutionRunId);
  const runId = isTick ? started.originalExecutionRunId! : started.firstExecutionRunId!;
  const continuedAt = !isTick && continuedExecutionRunId && attempt === 1 ? tsToMs(event.eventTime) : 0;
  const own = { id: runId, origin: { workflowId, runId }, continuedAt, parentContinuedAt: 0 };
  const parent = started.parentWorkflowExecution as Run | null | undefined;
  if (isTick || !parent) return own;

  const above = await startOf(parent);
  if (!above) return { ...own, orphaned: true };
  // A parent can start one workflow id many times. After a reset or a retry, its nth such child is the same work.
  const earlier = (await historyOf(parent, Number(started.parentInitiatedEventId))).filter(
    (each) => each.childWorkflowExecutionStartedEventAttributes?.workflowExecution?.workflowId === workflowId,
  ).length;
  return {
    id: hashChain(above.id, workflowId, earlier),
    origin: earlier === 0 ? above.origin : own.origin,
    continuedAt,
    parentContinuedAt: Math.max(above.continuedAt, above.parentContinuedAt),
    orphaned: above.orphaned,
  };
}
