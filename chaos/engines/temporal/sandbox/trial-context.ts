// Keeps whatever a workflow starts inside its trial: marked with it, and on its worker's task queue.
import { defaultPayloadConverter } from '@temporalio/common';
import {
  workflowInfo,
  type ActivityInput,
  type LocalActivityInput,
  type WorkflowInterceptors,
} from '@temporalio/workflow';
import { CHILD, EVENT_FAULTS, TRIAL_KEY, type TrialHeader } from '../../../core/trial-memo.js';
import { skippedMs } from './clock.js';
import { readMemo } from './read-memo.js';
import { mostAttempts } from './retry-policy.js';

// Each workflow evaluates this module anew, so these are its own.
const ended = new Set<string>();
const scheduled = new Map<string, number>();
let [hasRow, faultless, resumed] = [false, false, false];

function endedActivities(): string[] {
  return [...new Set([...(readMemo()?.follows ?? []), ...ended])];
}

/** The worker injects no faults, so whatever it schedules meets none of those that the memo names. */
export function dropFaultLabels(): void {
  faultless = true;
}

/** Events have no row on the timeline, so each workflow names their faults on that of its first activity. */
function faultLabels(labels: Map<string, string>, activity: string, local: boolean): (string | undefined)[] {
  const { unsafe } = workflowInfo();
  if (faultless) {
    // Having replayed anything, it goes on from a state that the services no longer have.
    if (unsafe.isReplaying) resumed = true;
    return resumed && !unsafe.isReplaying ? ['live: services lack the earlier steps'] : [];
  }
  scheduled.set(activity, (scheduled.get(activity) ?? 0) + 1);
  const isFirst = !local && !hasRow;
  hasRow ||= !local;
  return [
    labels.get(`${activity} ${scheduled.get(activity)}`),
    isFirst ? labels.get(EVENT_FAULTS) : undefined,
  ];
}

/** Temporal refuses a summary of over 400 bytes. */
function summaryOf(
  { activityType, options }: ActivityInput | LocalActivityInput,
  local: boolean,
): string | undefined {
  const labels = new Map(Object.entries(readMemo()?.labels ?? {}));
  const parts = [...faultLabels(labels, activityType, local), options.summary ?? labels.get(activityType)];
  return parts.filter(Boolean).join('; ').slice(0, 90) || undefined;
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
    local = false,
  ): Promise<unknown> {
    const limit = mostAttempts(input.options);
    const header: TrialHeader = {
      trial: readMemo()?.trial,
      follows: endedActivities(),
      maximumAttempts: Number.isFinite(limit) ? limit : undefined,
      nonRetryableErrorTypes: input.options.retry?.nonRetryableErrorTypes,
    };
    const headers = { ...input.headers, [TRIAL_KEY]: defaultPayloadConverter.toPayload(header) };
    const options = { ...input.options, taskQueue: undefined, summary: summaryOf(input, local) };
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
        scheduleLocalActivity: (input, next) => schedule(input, next, true),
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
