// Signs that a saga will never end. Only `silence` rests on time alone.
import { readFileSync, statSync } from 'node:fs';
import type { WorkflowExecutionDescription } from '@temporalio/client';
import { UsageError } from '../core/errors.js';
import { entriesOf } from '../core/journal.js';
import { nearest } from '../core/nearest.js';
import { sameAttempt, sameOccurrence } from '../core/plan.js';
import type { Stage } from '../run/environment.js';
import { exportedNames } from '../suite/exported-names.js';
import type { LiveTrial } from './live-trial.js';
import { patienceMs } from './patience.js';

export interface Stuck {
  cause: string;
  reason: string;
}

const FAILING_TASK_MS = 2000;
const FAILURES_IN_A_ROW = 12;
const MOST_TIMERS = 500;
const MOST_ENTRIES = 20_000;
/** Far enough below that for a fault's retries to fit. */
const MOST_POINTS = 2000;

function missingWorkflow({ suite }: Stage, name: string): UsageError {
  const names = statSync(suite.workflowsPath).isFile()
    ? exportedNames(readFileSync(suite.workflowsPath, 'utf8'))
    : [];
  return new UsageError(
    `${suite.source}: workflow: ${suite.workflowsPath} exports no "${name}".${nearest(name, names)}`,
  );
}

/** A workflow task that keeps failing. Throws instead if the suite has left out a workflow or an activity. */
export async function failingTask(
  stage: Stage,
  trial: LiveTrial,
  workflow: WorkflowExecutionDescription,
): Promise<Stuck | undefined> {
  const { pendingWorkflowTask, pendingActivities } = workflow.raw;
  for (const { lastFailure, activityType } of pendingActivities ?? []) {
    if (!lastFailure?.message?.includes('is not registered on this Worker')) continue;
    throw new UsageError(
      `${stage.suite.source}: activities: the workflow calls "${activityType?.name}", which is not among them.`,
    );
  }
  if ((pendingWorkflowTask?.attempt ?? 0) < 2 || trial.recorder.quietMs < FAILING_TASK_MS) return undefined;

  const { events } = await stage.client.workflow.getHandle(workflow.workflowId).fetchHistory();
  const last = events!.findLast(
    (event) => event.workflowTaskFailedEventAttributes ?? event.workflowTaskCompletedEventAttributes,
  );
  const failure = last?.workflowTaskFailedEventAttributes?.failure;
  // Temporal also fails tasks for reasons of its own, such as a reset, and those pass.
  if (!failure || failure.resetWorkflowFailureInfo || failure.serverFailureInfo) return undefined;
  if (failure.message?.includes('no such function is exported')) throw missingWorkflow(stage, workflow.type);
  return { cause: 'workflow-task', reason: `its workflow task keeps failing: ${failure.message}` };
}

/** An activity with no limit on its retries keeps failing, although no fault is on it. */
export function failsForEver(stage: Stage, { recorder, attempts }: LiveTrial): Stuck | undefined {
  const struck = entriesOf(recorder, 'fault-struck');
  const last = entriesOf(recorder, 'attempt-ended').at(-1);
  if (last?.result !== 'failed' || attempts.find(({ at }) => sameAttempt(at, last.at))?.info.maximumAttempts)
    return undefined;

  const failures = entriesOf(recorder, 'attempt-ended').filter(
    ({ at }) => sameOccurrence(at, last.at) && !struck.some((entry) => sameAttempt(entry.at, at)),
  );
  // It may be polling for something that takes real time.
  if (failures.length < FAILURES_IN_A_ROW || last.ms - failures[0]!.ms < patienceMs(stage)) return undefined;
  const { activity } = last.at;
  return {
    cause: `retrying/${activity}`,
    reason: `${activity} failed ${failures.length} times with no fault on it: ${last.error}`,
  };
}

/** A saga that is merely too large must not be reported as one that never ends. */
export function requireSearchable(
  { suite }: Stage,
  { attempts, calls, setting: { plan, load } }: LiveTrial,
): void {
  if (plan.faults.length > 0 || load || attempts.length + calls.length <= MOST_POINTS) return;
  throw new UsageError(
    `${suite.source}: with no fault, the input "${plan.input}" makes over ${MOST_POINTS} attempts and calls. Give it less to do.`,
  );
}

export function endless({ recorder, clock }: LiveTrial): Stuck | undefined {
  if (clock.timersPassed > MOST_TIMERS)
    return { cause: 'endless', reason: `it was still going after ${MOST_TIMERS} timers` };
  return recorder.entries.length > MOST_ENTRIES
    ? { cause: 'endless', reason: `it was still going after ${MOST_ENTRIES} journal entries` }
    : undefined;
}

export function silence(stage: Stage, { recorder, attempts }: LiveTrial): Stuck | undefined {
  if (recorder.quietMs < patienceMs(stage)) return undefined;
  const out = attempts.find(({ open }) => open)?.at.activity;
  const what = out ? `${out} did not return` : 'nothing happened';
  return { cause: `silent/${out ?? 'workflow'}`, reason: `${what} for ${patienceMs(stage) / 1000} s` };
}

/**
 * A silence that is not the saga's: Temporal has an activity pending that no worker has, as when a busy server
 * loses a retry. One that its worker has left to be completed from outside is the saga's own wait.
 */
export function undelivered(
  open: Pick<WorkflowExecutionDescription, 'workflowId' | 'raw'>[],
  { attempts }: Pick<LiveTrial, 'attempts'>,
): string | undefined {
  if (attempts.some((attempt) => attempt.open)) return undefined;
  for (const { workflowId, raw } of open) {
    const lost = raw.pendingActivities?.find(({ activityId }) => {
      const last = attempts.findLast(
        ({ info }) => info.workflowId === workflowId && info.activityId === activityId,
      );
      return !last || last.failed;
    });
    if (lost) return `Temporal gave no worker its pending attempt at ${lost.activityType?.name}`;
  }
}
