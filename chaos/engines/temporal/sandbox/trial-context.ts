// Keeps whatever a workflow starts inside its trial: marked with it, and on its worker's task queue.
import { defaultPayloadConverter } from '@temporalio/common';
import {
  workflowInfo,
  type ActivityInput,
  type LocalActivityInput,
  type WorkflowInterceptors,
} from '@temporalio/workflow';
import { CHILD, TRIAL_KEY, type TrialHeader } from '../../../core/trial-memo.js';
import { skippedMs } from './clock.js';
import { readMemo } from './read-memo.js';
import { mostAttempts } from './retry-policy.js';

// Each workflow evaluates this module anew, so these are its own.
const ended = new Set<string>();
const scheduled = new Map<string, number>();

function endedActivities(): string[] {
  return [...new Set([...(readMemo()?.follows ?? []), ...ended])];
}

/** Temporal refuses a summary of over 400 bytes. */
function summaryOf({ activityType, options }: ActivityInput | LocalActivityInput): string | undefined {
  const labels = new Map(Object.entries(readMemo()?.labels ?? {}));
  scheduled.set(activityType, (scheduled.get(activityType) ?? 0) + 1);
  const fault = labels.get(`${activityType} ${scheduled.get(activityType)}`);
  return (
    [fault, options.summary ?? labels.get(activityType)].filter(Boolean).join('; ').slice(0, 90) || undefined
  );
}

function inherit<Options extends { memo?: object }>(options: Options, memo = options.memo): Options {
  const ours = readMemo();
  return {
    ...options,
    taskQueue: workflowInfo().taskQueue,
    memo: ours
      ? { ...memo, [TRIAL_KEY]: { ...ours, skippedMs: skippedMs(), follows: endedActivities() } }
      : memo,
  };
}

export function interceptors(): WorkflowInterceptors {
  function schedule<Input extends ActivityInput | LocalActivityInput>(
    input: Input,
    next: (input: Input) => Promise<unknown>,
  ): Promise<unknown> {
    const limit = mostAttempts(input.options);
    const header: TrialHeader = {
      trial: readMemo()?.trial,
      follows: endedActivities(),
      maximumAttempts: Number.isFinite(limit) ? limit : undefined,
      nonRetryableErrorTypes: input.options.retry?.nonRetryableErrorTypes,
    };
    const headers = { ...input.headers, [TRIAL_KEY]: defaultPayloadConverter.toPayload(header) };
    const options = { ...input.options, taskQueue: undefined, summary: summaryOf(input) };
    const result = next({ ...input, options, headers });
    // Watched from the side: a further promise in the chain could change the order of the workflow's commands.
    const note = (): unknown => ended.add(input.activityType);
    result.then(note, note);
    return result;
  }

  return {
    outbound: [
      {
        scheduleActivity: schedule,
        scheduleLocalActivity: schedule,
        startChildWorkflowExecution: (input, next) => {
          const starting = next({ ...input, options: inherit(input.options) });
          const note = (): unknown => ended.add(CHILD + input.workflowType);
          starting.then(
            ([, completed]) => completed.then(note, note),
            () => {},
          );
          return starting;
        },
        continueAsNew: (input, next) =>
          next({ ...input, options: inherit(input.options, input.options.memo ?? workflowInfo().memo) }),
      },
    ],
  };
}
