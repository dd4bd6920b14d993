// Shortens activities' waits. It changes only options, which replay does not compare.
import { defaultPayloadConverter, msToNumber } from '@temporalio/common';
import type { ActivityInput, LocalActivityInput, WorkflowInterceptors } from '@temporalio/workflow';
import { shortRetryMs, WAITS_HEADER, type RealWaits } from '../../../core/trial-memo.js';
import { pendingTimers } from './clock.js';
import { readMemo } from './read-memo.js';
import { backOffOf, limitsWithHang, MOST_IN_AN_OUTAGE, mostAttempts } from './retry-policy.js';

/** The simulator keeps the real waits. Its outages are as long as Temporal's, so that both meet the same points. */
function withFewerAttempts<Input extends ActivityInput | LocalActivityInput>(input: Input): Input {
  const limit = mostAttempts(input.options);
  if (limit <= MOST_IN_AN_OUTAGE || !Number.isFinite(limit)) return input;
  const retry = { ...input.options.retry, maximumAttempts: MOST_IN_AN_OUTAGE };
  return { ...input, options: { ...input.options, retry } };
}

function shorten<Input extends ActivityInput | LocalActivityInput>(input: Input, local: boolean): Input {
  const { retry = {}, scheduleToCloseTimeout } = input.options;
  const totalMs = scheduleToCloseTimeout ? msToNumber(scheduleToCloseTimeout) : Infinity;
  const attemptMs = Math.min(msToNumber(input.options.startToCloseTimeout ?? 0) || Infinity, totalMs);
  const memo = readMemo();
  const outage = memo?.outages.includes(input.activityType);
  if (memo?.simulated) return outage ? withFewerAttempts(input) : input;
  const hurriedMs = memo?.timeoutsMs[input.activityType];
  const startToCloseTimeout = Math.min(attemptMs, hurriedMs ?? Infinity);

  const waits: RealWaits = {
    ...backOffOf(retry),
    timeoutSavedMs: attemptMs - startToCloseTimeout,
    totalMs: Number.isFinite(totalMs) ? totalMs : undefined,
    nextTimerAt: pendingTimers().pending[0]?.at,
  };
  // Quicker retries would fit more attempts into a total time-out, so that is turned into a count. An attempt
  // that is to hang would have spent its whole time-out first.
  const hangMs = hurriedMs ? attemptMs : 0;
  const { attempts: limit, finalTypes } = local
    ? { attempts: mostAttempts(input.options, hangMs), finalTypes: [] }
    : limitsWithHang(input.options, hangMs);
  const wornOut = Number.isFinite(limit) && outage;
  const options = {
    ...input.options,
    startToCloseTimeout,
    scheduleToCloseTimeout: undefined,
    retry: {
      ...retry,
      initialInterval: shortRetryMs(waits.initialMs),
      maximumInterval: shortRetryMs(waits.maximumMs),
      maximumAttempts: wornOut ? Math.min(limit, MOST_IN_AN_OUTAGE) : limit,
      nonRetryableErrorTypes: [...(retry.nonRetryableErrorTypes ?? []), ...finalTypes],
    },
  };
  return {
    ...input,
    options,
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
