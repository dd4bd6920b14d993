import type { temporal } from '@temporalio/proto';
import type { AttemptInfo } from '../../core/attempt.js';
import { shortRetryMs } from '../../core/trial-memo.js';
import type { SagaRequest } from '../../trial/engine.js';
import {
  backOffOf,
  limitsWithHang,
  MOST_IN_AN_OUTAGE,
  mostAttempts,
} from '../temporal/sandbox/retry-policy.js';
import { fromMs, msOf } from './messages.js';

type Schedule = temporal.api.command.v1.IScheduleActivityTaskCommandAttributes;

export type Limits = Pick<AttemptInfo, 'maximumAttempts' | 'waits' | 'timeoutSavedMs' | 'totalMs'>;

/**
 * Changes the command as `sandbox/waits.ts` changes an activity's options, and returns what it had allowed.
 * With no `request`, the waits stay real.
 */
export function shortenWaits(schedule: Schedule, request?: SagaRequest): Limits {
  const policy = schedule.retryPolicy ?? {};
  const activity = schedule.activityType!.name!;
  // Protobuf has 0 for whatever is not set.
  const totalMs = msOf(schedule.scheduleToCloseTimeout) || undefined;
  const retry = {
    initialInterval: msOf(policy.initialInterval) || undefined,
    backoffCoefficient: policy.backoffCoefficient || undefined,
    maximumInterval: msOf(policy.maximumInterval) || undefined,
    maximumAttempts: policy.maximumAttempts || undefined,
  };
  const options = { retry, scheduleToCloseTimeout: totalMs };
  const finite = (count: number): number | undefined => (Number.isFinite(count) ? count : undefined);
  const attemptMs = Math.min(msOf(schedule.startToCloseTimeout) || Infinity, totalMs ?? Infinity);
  // With neither time-out, Temporal refuses the command, and says so better than we could.
  if (!request || attemptMs === Infinity) return { maximumAttempts: finite(mostAttempts(options)), totalMs };

  const hurriedMs = request.timeoutsMs[activity];
  const timeoutMs = Math.min(attemptMs, hurriedMs ?? Infinity);
  const waits = { ...backOffOf(retry), timeoutSavedMs: attemptMs - timeoutMs };
  const { attempts, finalTypes } = limitsWithHang(options, hurriedMs ? attemptMs : 0);
  const allowed = finite(attempts);
  const maximumAttempts =
    allowed && request.outages.includes(activity) ? Math.min(allowed, MOST_IN_AN_OUTAGE) : allowed;

  schedule.startToCloseTimeout = fromMs(timeoutMs);
  schedule.scheduleToCloseTimeout = null;
  schedule.retryPolicy = {
    ...policy,
    initialInterval: fromMs(shortRetryMs(waits.initialMs)),
    maximumInterval: fromMs(shortRetryMs(waits.maximumMs)),
    maximumAttempts,
    nonRetryableErrorTypes: [...(policy.nonRetryableErrorTypes ?? []), ...finalTypes],
  };
  return { maximumAttempts, waits, timeoutSavedMs: waits.timeoutSavedMs, totalMs };
}
