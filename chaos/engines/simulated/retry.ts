import { backOffMs } from '../../core/trial-memo.js';
import { msOf, RetryState, timeOf, TimeoutType, type Failure, type RetryPolicy } from './messages.js';

const RETRIED_TIMEOUTS: Partial<Record<TimeoutType, string>> = {
  [TimeoutType.TIMEOUT_TYPE_START_TO_CLOSE]: 'TemporalTimeout:StartToClose',
  [TimeoutType.TIMEOUT_TYPE_HEARTBEAT]: 'TemporalTimeout:Heartbeat',
};

export function withDefaults(policy: RetryPolicy | null | undefined): RetryPolicy {
  const initialMs = msOf(policy?.initialInterval) ?? 1000;
  return {
    initialInterval: timeOf(initialMs),
    backoffCoefficient: policy?.backoffCoefficient || 2,
    maximumInterval: timeOf(msOf(policy?.maximumInterval) ?? 100 * initialMs),
    maximumAttempts: policy?.maximumAttempts ?? 0,
    nonRetryableErrorTypes: policy?.nonRetryableErrorTypes ?? [],
  };
}

function isRetryable(failure: Failure, finalTypes: string[]): boolean {
  const { applicationFailureInfo: application, timeoutFailureInfo: timeout } = failure;
  if (application) return !application.nonRetryable && !finalTypes.includes(application.type ?? '');
  if (timeout) {
    const type = RETRIED_TIMEOUTS[timeout.timeoutType!];
    return type !== undefined && !finalTypes.includes(type);
  }
  return !failure.terminatedFailureInfo && !failure.canceledFailureInfo;
}

/** The wait before the next attempt, or why there is none. `leftMs` is what remains of the total time-out. */
export function retryAfter(
  policy: RetryPolicy,
  attempt: number,
  failure: Failure,
  leftMs: number,
): { waitMs: number } | { retryState: RetryState } {
  if (!isRetryable(failure, policy.nonRetryableErrorTypes!))
    return { retryState: RetryState.RETRY_STATE_NON_RETRYABLE_FAILURE };
  if (attempt >= (policy.maximumAttempts || Infinity))
    return { retryState: RetryState.RETRY_STATE_MAXIMUM_ATTEMPTS_REACHED };
  const backOff = {
    initialMs: msOf(policy.initialInterval)!,
    coefficient: policy.backoffCoefficient!,
    maximumMs: msOf(policy.maximumInterval)!,
  };
  const waitMs = msOf(failure.applicationFailureInfo?.nextRetryDelay) ?? backOffMs(backOff, attempt);
  return waitMs > leftMs ? { retryState: RetryState.RETRY_STATE_TIMEOUT } : { waitMs };
}
