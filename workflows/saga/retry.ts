import { msToNumber } from '@temporalio/common';
import type { Duration, RetryPolicy } from '@temporalio/common';

const MAXIMUM_INTERVAL_MS = 60_000;

/**
 * Exponential back-off with jitter. A retry policy has no field for jitter, so each call's whole schedule is
 * scaled by a factor of its own: sagas that failed together do not come back together.
 */
export function backOff(firstDelay: Duration, attempts = Infinity): RetryPolicy {
  const jitter = 0.5 + Math.random() / 2;
  const first = msToNumber(firstDelay);
  return {
    initialInterval: Math.ceil(first * jitter),
    maximumInterval: Math.ceil(Math.max(first, MAXIMUM_INTERVAL_MS) * jitter),
    backoffCoefficient: 2,
    maximumAttempts: attempts,
  };
}
