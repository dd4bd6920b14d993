import { ActivityCancellationType, scheduleActivity } from '@temporalio/workflow';
import type { Call } from './record.js';
import { backOff } from './retry.js';

/** With no `attempts`, only a refusal stops the retries. */
export function scheduleCall(call: Call, attempts?: number): Promise<unknown> {
  const undoing = call.context.key !== call.context.stepKey;
  return scheduleActivity(call.activity, [call.input, call.context], {
    startToCloseTimeout: call.timeout,
    taskQueue: call.taskQueue,
    retry: backOff(call.retryDelay, attempts),
    // The default would start a compensation while its step is still running.
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    summary: undoing ? `undo ${call.step}` : call.step,
  });
}
