// Bundled with the suite's workflows. It changes no command that replay compares, only options and headers.
import { defaultPayloadConverter, msToNumber } from '@temporalio/common';
import type { RetryPolicy } from '@temporalio/common';
import { workflowInfo } from '@temporalio/workflow';
import type { ActivityInput, LocalActivityInput, WorkflowInterceptors } from '@temporalio/workflow';
import { TRIAL_KEY } from './trial-memo.js';
import type { TrialHeader, TrialMemo } from './trial-memo.js';

const RETRY_SPEED_UP = 20;

function quicken(retry: RetryPolicy = {}): RetryPolicy {
  const initial = msToNumber(retry.initialInterval ?? '1s');
  const maximum = msToNumber(retry.maximumInterval ?? 100 * initial);
  return {
    ...retry,
    initialInterval: Math.ceil(initial / RETRY_SPEED_UP),
    maximumInterval: Math.ceil(maximum / RETRY_SPEED_UP),
  };
}

export function interceptors(): WorkflowInterceptors {
  const ended = new Set<string>();

  function schedule<Input extends ActivityInput | LocalActivityInput>(
    input: Input,
    next: (input: Input) => Promise<unknown>,
  ): Promise<unknown> {
    const memo = workflowInfo().memo?.[TRIAL_KEY] as TrialMemo | undefined;
    const options = { ...input.options };
    // Under a total time-out, quicker retries would mean more of them.
    if (!options.scheduleToCloseTimeout) options.retry = quicken(options.retry);
    const timeout = memo?.timeoutsMs[input.activityType];
    if (timeout)
      options.startToCloseTimeout = Math.min(timeout, msToNumber(options.startToCloseTimeout ?? timeout));

    const header: TrialHeader = { trial: memo?.trial, follows: [...ended] };
    const headers = { ...input.headers, [TRIAL_KEY]: defaultPayloadConverter.toPayload(header) };
    const result = next({ ...input, options, headers });
    // Watched from the side: a further promise in the chain could change the order of the workflow's commands.
    const note = (): unknown => ended.add(input.activityType);
    result.then(note, note);
    return result;
  }

  return { outbound: [{ scheduleActivity: schedule, scheduleLocalActivity: schedule }] };
}
