// Shortens activities' waits. It changes only options, which replay does not compare.
import { defaultPayloadConverter, msToNumber } from '@temporalio/common';
import { workflowInfo } from '@temporalio/workflow';
import type { ActivityInput, LocalActivityInput, WorkflowInterceptors } from '@temporalio/workflow';
import { pendingTimers } from './clock.js';
import { backOffMs, shortRetryMs, TRIAL_KEY, WAITS_HEADER } from './trial-memo.js';
import type { RealWaits, TrialMemo } from './trial-memo.js';

const MOST_COUNTED = 1000;

/** Quicker retries would fit more attempts into a total time-out, so that is turned into a count. */
function attemptsWithin(budgetMs: number, waits: RealWaits): number {
  let attempts = 1;
  for (let spent = backOffMs(waits, 1); spent < budgetMs; spent += backOffMs(waits, attempts)) {
    if (++attempts > MOST_COUNTED) return Infinity;
  }
  return attempts;
}

function shorten<Input extends ActivityInput | LocalActivityInput>(input: Input): Input {
  const { retry = {}, scheduleToCloseTimeout } = input.options;
  const totalMs = scheduleToCloseTimeout ? msToNumber(scheduleToCloseTimeout) : Infinity;
  const attemptMs = Math.min(msToNumber(input.options.startToCloseTimeout ?? 0) || Infinity, totalMs);
  const hurriedMs = (workflowInfo().memo?.[TRIAL_KEY] as TrialMemo | undefined)?.timeoutsMs[
    input.activityType
  ];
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
  const options = {
    ...input.options,
    startToCloseTimeout,
    scheduleToCloseTimeout: undefined,
    retry: {
      ...retry,
      initialInterval: shortRetryMs(initialMs),
      maximumInterval: shortRetryMs(waits.maximumMs),
      maximumAttempts: Math.min(retry.maximumAttempts || Infinity, fitting),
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
