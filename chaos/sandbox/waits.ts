// Shortens activities' waits. It changes only options, which replay does not compare.
import { defaultPayloadConverter, msToNumber } from '@temporalio/common';
import { workflowInfo } from '@temporalio/workflow';
import type { ActivityInput, LocalActivityInput, WorkflowInterceptors } from '@temporalio/workflow';
import { pendingTimers } from './clock.js';
import { backOffMs, shortRetryMs, TRIAL_KEY, WAITS_HEADER } from './trial-memo.js';
import type { RealWaits, TrialMemo } from './trial-memo.js';

const MOST_COUNTED = 1000;
/** An outage would use up a longer policy just the same. */
const MOST_IN_AN_OUTAGE = 8;

/** Quicker retries would fit more attempts into a total time-out, so that is turned into a count. */
function attemptsWithin(budgetMs: number, waits: RealWaits): number {
  let attempts = 1;
  for (let spent = backOffMs(waits, 1); spent < budgetMs; spent += backOffMs(waits, attempts)) {
    if (++attempts === MOST_COUNTED) break;
  }
  return attempts;
}

function shorten<Input extends ActivityInput | LocalActivityInput>(input: Input): Input {
  const { retry = {}, scheduleToCloseTimeout } = input.options;
  const totalMs = scheduleToCloseTimeout ? msToNumber(scheduleToCloseTimeout) : Infinity;
  const attemptMs = Math.min(msToNumber(input.options.startToCloseTimeout ?? 0) || Infinity, totalMs);
  const memo = workflowInfo().memo?.[TRIAL_KEY] as TrialMemo | undefined;
  const hurriedMs = memo?.timeoutsMs[input.activityType];
  const startToCloseTimeout = Math.min(attemptMs, hurriedMs ?? Infinity);

  const initialMs = msToNumber(retry.initialInterval ?? '1s');
  const waits: RealWaits = {
    initialMs,
    coefficient: retry.backoffCoefficient ?? 2,
    maximumMs: msToNumber(retry.maximumInterval ?? 100 * initialMs),
    timeoutSavedMs: attemptMs - startToCloseTimeout,
    nextTimerAt: pendingTimers().nextAt,
  };
  // An attempt that is to hang would have spent its whole time-out first.
  const fitting = scheduleToCloseTimeout
    ? attemptsWithin(totalMs - (hurriedMs ? attemptMs : 0), waits)
    : Infinity;
  const limit = Math.min(retry.maximumAttempts || Infinity, fitting);
  const wornOut = Number.isFinite(limit) && memo?.outages.includes(input.activityType);
  const options = {
    ...input.options,
    startToCloseTimeout,
    scheduleToCloseTimeout: undefined,
    retry: {
      ...retry,
      initialInterval: shortRetryMs(initialMs),
      maximumInterval: shortRetryMs(waits.maximumMs),
      maximumAttempts: wornOut ? Math.min(limit, MOST_IN_AN_OUTAGE) : limit,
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
        scheduleActivity: (input, next) => next(shorten(input)),
        scheduleLocalActivity: (input, next) => next(shorten(input)),
      },
    ],
  };
}
