// Shortens activities' waits. It changes only options, which replay does not compare.
import { defaultPayloadConverter } from '@temporalio/common';
import type { ActivityInput, LocalActivityInput, WorkflowInterceptors } from '@temporalio/workflow';
import { WAITS_HEADER } from '../../../core/trial-memo.js';
import { pendingTimers } from './clock.js';
import { readMemo } from './read-memo.js';
import { inOutage, mostAttempts, shortened } from './retry-policy.js';

/** The simulator keeps the real waits. Its outages are as long as Temporal's, so that both meet the same points. */
function withFewerAttempts<Input extends ActivityInput | LocalActivityInput>(input: Input): Input {
  const limit = mostAttempts(input.options);
  if (inOutage(limit) === limit) return input;
  const retry = { ...input.options.retry, maximumAttempts: inOutage(limit) };
  return { ...input, options: { ...input.options, retry } };
}

function shorten<Input extends ActivityInput | LocalActivityInput>(input: Input, local: boolean): Input {
  const memo = readMemo();
  const outage = memo?.outages.includes(input.activityType);
  if (memo?.simulated) return outage ? withFewerAttempts(input) : input;
  const hurriedMs = memo?.timeoutsMs[input.activityType];
  const { waits, timeoutMs, retry } = shortened(input.options, { hurriedMs, outage, local });
  waits.nextTimerAt = pendingTimers().pending[0]?.at;
  return {
    ...input,
    options: {
      ...input.options,
      startToCloseTimeout: timeoutMs,
      scheduleToCloseTimeout: undefined,
      retry: { ...input.options.retry, ...retry },
    },
    headers: { ...input.headers, [WAITS_HEADER]: defaultPayloadConverter.toPayload(waits) },
  };
}

export function interceptors(): WorkflowInterceptors {
  return {
    outbound: [
      {
        scheduleActivity: (input, next) => next(shorten(input, false)),
        scheduleLocalActivity: (input, next) => next(shorten(input, true)),
      },
    ],
  };
}
