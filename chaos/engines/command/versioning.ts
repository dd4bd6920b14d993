// A worker with a version would get no task until someone made that version the current one, so Temporal is not told.
import type { WorkflowTaskCompleted } from './messages.js';

const FIELDS = [
  'workerVersionCapabilities',
  'deploymentOptions',
  'workerVersionStamp',
  'workerVersion',
  'deployment',
  'versioningBehavior',
];

/** Temporal's number for the behaviour `PINNED`. */
const PINNED = 1;

export function withoutVersion(request: object): void {
  for (const field of FIELDS) Reflect.deleteProperty(request, field);
  for (const { startChildWorkflowExecutionCommandAttributes: child } of (request as WorkflowTaskCompleted)
    .commands ?? [])
    if (child) Reflect.deleteProperty(child, 'versioningOverride');
}

/** The older kind of versioning, by build ids alone, pins every workflow. */
export function asksForPin({ versioningBehavior, workerVersionStamp }: WorkflowTaskCompleted): boolean {
  return versioningBehavior
    ? Number(versioningBehavior) === PINNED
    : Boolean(workerVersionStamp?.useVersioning);
}
