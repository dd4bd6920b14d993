import { ApplicationFailure, workflowInfo } from '@temporalio/workflow';
import { hashChain } from './keys.js';

// Each workflow evaluates this module anew, so this is its own.
const begun = new Set<string>();

/**
 * The root of a saga's keys. Only the workflow id survives retries, resets and a second submission alike, so
 * a workflow that runs a saga more than once has to tell the runs apart, or the services would see repeats.
 */
export function sagaId(name: string, given?: string): string {
  const { namespace, workflowId, continuedFromExecutionRunId, attempt } = workflowInfo();
  const id = hashChain(namespace, workflowId, name, given ?? null);
  const continued = given === undefined && continuedFromExecutionRunId && attempt === 1;
  if (begun.has(id) || continued) {
    throw ApplicationFailure.nonRetryable(
      `The saga "${name}" may already have run under this workflow id. Give each run its own: run(input, { id })`,
      'SagaIdReused',
    );
  }
  begun.add(id);
  return id;
}
