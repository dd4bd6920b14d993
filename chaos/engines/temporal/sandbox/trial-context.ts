// Keeps whatever a workflow starts inside its trial: marked with it, and on its worker's task queue.
import { defaultPayloadConverter } from '@temporalio/common';
import {
  workflowInfo,
  type ActivityInput,
  type LocalActivityInput,
  type WorkflowInterceptors,
} from '@temporalio/workflow';
import { CHILD, EVENT_FAULTS, rowSummary, TRIAL_KEY, type TrialHeader } from '../../../core/trial-memo.js';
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

function labelOf(key: string): string | undefined {
  const { labels = {} } = readMemo() ?? {};
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

/** Events and messages have no row that can be labelled, so each workflow names their faults on its first. */
function firstRowLabel(): string | undefined {
  if (hasRow || faultless) return undefined;
  hasRow = true;
  return labelOf(EVENT_FAULTS);
}

function faultLabels(activity: string, local: boolean): (string | undefined)[] {
  const { unsafe } = workflowInfo();
  if (faultless) {
    // Having replayed anything, it goes on from a state that the services no longer have.
    if (unsafe.isReplaying) resumed = true;
    return resumed && !unsafe.isReplaying ? ['live: services lack the earlier steps'] : [];
  }
  scheduled.set(activity, (scheduled.get(activity) ?? 0) + 1);
  return [labelOf(`${activity} ${scheduled.get(activity)}`), local ? undefined : firstRowLabel()];
}

function summaryOf(
  { activityType, options }: ActivityInput | LocalActivityInput,
  local: boolean,
): string | undefined {
  return rowSummary([...faultLabels(activityType, local), options.summary ?? labelOf(activityType)]);
}

/** A summary of the workflow's own stays whole if there is nothing to add. */
function withLabels(labels: (string | undefined)[], own?: string): string | undefined {
  return labels.some(Boolean) ? rowSummary([...labels, own]) : own;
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
        startTimer(input, next) {
          const summary = withLabels([firstRowLabel()], input.options?.summary);
          return next({ ...input, options: { ...input.options, summary } });
        },
        startChildWorkflowExecution: (input, next) => {
          const inChild = faultless ? undefined : labelOf(CHILD + input.workflowType);
          const staticSummary = withLabels([inChild, firstRowLabel()], input.options.staticSummary);
          const starting = next({ ...input, options: { ...inherit(input.options), staticSummary } });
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
