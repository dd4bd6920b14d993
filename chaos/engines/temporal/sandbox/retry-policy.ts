import { msToNumber, type ActivityOptions, type RetryPolicy } from '@temporalio/common';
import { backOffMs, type BackOff } from '../../../core/trial-memo.js';

const MOST_COUNTED = 1000;
/** An outage would use up a longer policy just the same. */
export const MOST_IN_AN_OUTAGE = 8;

/** With Temporal's defaults filled in. */
export function backOffOf(retry: RetryPolicy): BackOff {
  const initialMs = msToNumber(retry.initialInterval ?? '1s');
  return {
    initialMs,
    coefficient: retry.backoffCoefficient ?? 2,
    maximumMs: msToNumber(retry.maximumInterval ?? 100 * initialMs),
  };
}

/** How many attempts the policy allows, and a total time-out of which `spentMs` is gone. */
export function mostAttempts(
  { retry = {}, scheduleToCloseTimeout }: Pick<ActivityOptions, 'retry' | 'scheduleToCloseTimeout'>,
  spentMs = 0,
): number {
  const allowed = retry.maximumAttempts || Infinity;
  if (!scheduleToCloseTimeout) return allowed;
  const [backOff, totalMs] = [backOffOf(retry), msToNumber(scheduleToCloseTimeout)];
  let attempts = 1;
  while (attempts < MOST_COUNTED && (spentMs += backOffMs(backOff, attempts)) < totalMs) attempts++;
  return Math.min(allowed, attempts);
}

/** The server's name for a time-out, in a policy's non-retryable types. It has no effect on a local activity. */
const TIMED_OUT = 'TemporalTimeout:StartToClose';

/**
 * Stands in for the total time-out of an activity that may hang for `hangMs`. If a hang would leave no time for a
 * retry, it alone is made final: an activity that polls still needs its retries after quick failures.
 */
export function limitsWithHang(
  options: Pick<ActivityOptions, 'retry' | 'scheduleToCloseTimeout'>,
  hangMs: number,
): { attempts: number; finalTypes: string[] } {
  const [attempts, afterHang] = [mostAttempts(options), mostAttempts(options, hangMs)];
  return afterHang === 1 && attempts > 1
    ? { attempts, finalTypes: [TIMED_OUT] }
    : { attempts: afterHang, finalTypes: [] };
}
