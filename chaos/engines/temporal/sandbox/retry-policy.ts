import { msToNumber, type ActivityOptions, type RetryPolicy } from '@temporalio/common';
import { backOffMs, shortRetryMs, type BackOff, type RealWaits } from '../../../core/trial-memo.js';

type Limits = Pick<ActivityOptions, 'retry' | 'startToCloseTimeout' | 'scheduleToCloseTimeout'>;

const MOST_COUNTED = 1000;
const MOST_IN_AN_OUTAGE = 8;

/** An outage would use up a longer policy just the same, unless that has no limit. */
export const inOutage = (attempts: number): number =>
  Number.isFinite(attempts) ? Math.min(attempts, MOST_IN_AN_OUTAGE) : attempts;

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
export function mostAttempts({ retry = {}, scheduleToCloseTimeout }: Limits, spentMs = 0): number {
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
function limitsWithHang(options: Limits, hangMs: number): { attempts: number; finalTypes: string[] } {
  const [attempts, afterHang] = [mostAttempts(options), mostAttempts(options, hangMs)];
  return afterHang === 1 && attempts > 1
    ? { attempts, finalTypes: [TIMED_OUT] }
    : { attempts: afterHang, finalTypes: [] };
}

/** What a trial has in store for an activity. */
interface Planned {
  /** The time-out for an attempt that a fault will leave without an answer. */
  hurriedMs?: number;
  outage?: boolean;
  local?: boolean;
}

export interface Shortened {
  waits: RealWaits;
  timeoutMs: number;
  /** It takes the place of the total time-out too. */
  retry: {
    initialInterval: number;
    maximumInterval: number;
    maximumAttempts: number;
    nonRetryableErrorTypes: string[];
  };
}

/** An activity's limits for a trial, with which it waits less and makes the same attempts. */
export function shortened(options: Limits, { hurriedMs, outage, local }: Planned): Shortened {
  const { retry = {}, startToCloseTimeout, scheduleToCloseTimeout } = options;
  const totalMs = msToNumber(scheduleToCloseTimeout ?? 0) || undefined;
  const attemptMs = Math.min(msToNumber(startToCloseTimeout ?? 0) || Infinity, totalMs ?? Infinity);
  const timeoutMs = Math.min(attemptMs, hurriedMs ?? Infinity);
  const waits = { ...backOffOf(retry), timeoutSavedMs: attemptMs - timeoutMs, totalMs };
  // Quicker retries would fit more attempts into a total time-out, so that is turned into a count. An attempt
  // that is to hang would have spent its whole time-out first.
  const hangMs = hurriedMs ? attemptMs : 0;
  const { attempts, finalTypes } = local
    ? { attempts: mostAttempts(options, hangMs), finalTypes: [] }
    : limitsWithHang(options, hangMs);
  return {
    waits,
    timeoutMs,
    retry: {
      initialInterval: shortRetryMs(waits.initialMs),
      maximumInterval: shortRetryMs(waits.maximumMs),
      maximumAttempts: outage ? inOutage(attempts) : attempts,
      nonRetryableErrorTypes: [...(retry.nonRetryableErrorTypes ?? []), ...finalTypes],
    },
  };
}
