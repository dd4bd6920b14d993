// What Temporal knows of a saga that does not move.
import { readFileSync, statSync } from 'node:fs';
import type { WorkflowExecutionDescription } from '@temporalio/client';
import type { UsageError } from '../../core/errors.js';
import { nearest } from '../../core/nearest.js';
import { framesOf } from '../../core/stack.js';
import { exportedNames } from '../../suite/exported-names.js';
import type { RunningSuite } from '../../suite/running-suite.js';
import type { SagaObserver, Stuck } from '../../trial/engine.js';

const FAILING_TASK_MS = 2000;

function missingWorkflow(suite: RunningSuite, name: string): UsageError {
  const { workflowsPath } = suite.loaded;
  if (!workflowsPath) return suite.error(`workflow: the worker has no "${name}".`);
  const names = statSync(workflowsPath).isFile() ? exportedNames(readFileSync(workflowsPath, 'utf8')) : [];
  return suite.error(`workflow: ${workflowsPath} exports no "${name}".${nearest(name, names)}`);
}

/** A workflow task that keeps failing. Throws instead if the suite has left out a workflow or an activity. */
export async function failingTask(
  suite: RunningSuite,
  quietMs: number,
  workflow: WorkflowExecutionDescription,
  deploys = false,
): Promise<Stuck | undefined> {
  const { pendingWorkflowTask, pendingActivities } = workflow.raw;
  for (const { lastFailure, activityType } of pendingActivities ?? []) {
    if (!lastFailure?.message?.includes('is not registered on this Worker')) continue;
    if (deploys)
      return { cause: `retrying/${activityType?.name}`, reason: `its worker has no ${activityType?.name}` };
    throw suite.error(`activities: the workflow calls "${activityType?.name}", which is not among them.`);
  }
  if ((pendingWorkflowTask?.attempt ?? 0) < 2 || quietMs < FAILING_TASK_MS) return undefined;

  const { events } = await suite.world.client.workflow.getHandle(workflow.workflowId).fetchHistory();
  const last = events!.findLast(
    (event) => event.workflowTaskFailedEventAttributes ?? event.workflowTaskCompletedEventAttributes,
  );
  const failure = last?.workflowTaskFailedEventAttributes?.failure;
  // Temporal also fails tasks for reasons of its own, such as a reset, and those pass.
  if (!failure || failure.resetWorkflowFailureInfo) return undefined;
  if (/BadSearchAttributes/.test(failure.message ?? ''))
    throw suite.error(
      `the server does not take a search attribute that the workflow sets: ${failure.message}`,
    );
  if (!deploys && failure.message?.includes('no such function is exported'))
    throw missingWorkflow(suite, workflow.type);
  if (failure.serverFailureInfo) return undefined;
  return {
    cause: 'workflow-task',
    reason: `its workflow task keeps failing: ${failure.message}`,
    stack: framesOf(failure.stackTrace ?? ''),
  };
}

/** For a saga that has long been silent. Temporal gives a task that has timed out to a worker again. */
export const hasHungTask = ({ raw }: Pick<WorkflowExecutionDescription, 'raw'>): boolean =>
  (raw.pendingWorkflowTask?.attempt ?? 0) > 1;

/**
 * A silence that is not the saga's: Temporal has an activity pending that no worker has, as when a busy server
 * loses a retry. One that its worker has left to be completed from outside is the saga's own wait.
 */
export function undelivered(
  open: Pick<WorkflowExecutionDescription, 'workflowId' | 'raw'>[],
  { attempts }: Pick<SagaObserver, 'attempts'>,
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
