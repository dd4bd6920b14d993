import { msToNumber, type Duration } from '@temporalio/common';
import { TRIAL_KEY } from '../core/trial-memo.js';
import { fromMs, msOf } from '../engines/command/messages.js';
import { rewriteFirstEvents } from '../store/temporal-database.js';
import type { StartOptions } from '../suite/suite.js';
import { proto } from '../worker/sdk-internals.js';

const USUAL_TASK_TIMEOUT = '10s';

/** As Temporal applies a time-out: within the one above it, where 0 stands for none. */
function capped(own: Duration | undefined, limitMs = 0): number {
  const ms = own ? msToNumber(own) : 0;
  return ms && limitMs ? Math.min(ms, limitMs) : ms || limitMs;
}

/**
 * Some faults start a saga with a short time-out, and a reset would copy that. This gives the sagas on those queues
 * the suite's own again, in a copy of a run's database.
 */
export function putBackTimeouts(database: string, queues: string[], start: StartOptions = {}): void {
  const { History } = proto.temporal.api.history.v1;
  const executionMs = capped(start.workflowExecutionTimeout);
  const runMs = capped(start.workflowRunTimeout, executionMs);
  const taskMs = capped(start.workflowTaskTimeout ?? USUAL_TASK_TIMEOUT, runMs);
  rewriteFirstEvents(database, (bytes) => {
    const batch = History.decode(bytes);
    const started = batch.events[0]?.workflowExecutionStartedEventAttributes;
    if (!started?.memo?.fields?.[TRIAL_KEY] || started.parentWorkflowExecution) return undefined;
    const isOwn =
      msOf(started.workflowExecutionTimeout) === executionMs && msOf(started.workflowTaskTimeout) === taskMs;
    if (isOwn || !queues.includes(started.taskQueue!.name!)) return undefined;
    started.workflowExecutionTimeout = fromMs(executionMs);
    started.workflowRunTimeout = fromMs(runMs);
    started.workflowTaskTimeout = fromMs(taskMs);
    started.workflowExecutionExpirationTime = null;
    return History.encode(batch).finish();
  });
}
