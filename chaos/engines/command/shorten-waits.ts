import type { temporal } from '@temporalio/proto';
import type { AttemptInfo } from '../../core/attempt.js';
import type { SagaRequest } from '../../trial/engine.js';
import { mostAttempts, shortened } from '../temporal/sandbox/retry-policy.js';
import { fromMs, msOf } from './messages.js';

type Schedule = temporal.api.command.v1.IScheduleActivityTaskCommandAttributes;

export type Limits = Pick<AttemptInfo, 'maximumAttempts' | 'waits' | 'timeoutSavedMs' | 'totalMs'>;

const finite = (count: number): number | undefined => (Number.isFinite(count) ? count : undefined);

/** Changes the command, and returns what it had allowed. With no `request`, the waits stay real. */
export function shortenWaits(schedule: Schedule, request?: SagaRequest): Limits {
  const policy = schedule.retryPolicy ?? {};
  const activity = schedule.activityType!.name!;
  // Protobuf has 0 for whatever is not set.
  const totalMs = msOf(schedule.scheduleToCloseTimeout) || undefined;
  const options = {
    startToCloseTimeout: msOf(schedule.startToCloseTimeout),
    scheduleToCloseTimeout: totalMs,
    retry: {
      initialInterval: msOf(policy.initialInterval) || undefined,
      backoffCoefficient: policy.backoffCoefficient || undefined,
      maximumInterval: msOf(policy.maximumInterval) || undefined,
      maximumAttempts: policy.maximumAttempts || undefined,
      nonRetryableErrorTypes: policy.nonRetryableErrorTypes ?? [],
    },
  };
  // With neither time-out, Temporal refuses the command, and says so better than we could.
  if (!request || !(totalMs ?? options.startToCloseTimeout))
    return { maximumAttempts: finite(mostAttempts(options)), totalMs };

  const planned = { hurriedMs: request.timeoutsMs[activity], outage: request.outages.includes(activity) };
  const { waits, timeoutMs, retry } = shortened(options, planned);
  const maximumAttempts = finite(retry.maximumAttempts);
  schedule.startToCloseTimeout = fromMs(timeoutMs);
  schedule.scheduleToCloseTimeout = null;
  schedule.retryPolicy = {
    ...{ ...policy, ...retry, maximumAttempts },
    initialInterval: fromMs(retry.initialInterval),
    maximumInterval: fromMs(retry.maximumInterval),
  };
  return { maximumAttempts, waits, timeoutSavedMs: waits.timeoutSavedMs, totalMs };
}
