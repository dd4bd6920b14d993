import { ApplicationFailure, patched, workflowInfo } from '@temporalio/workflow';
import { hashChain } from './keys.js';
import type { RunOptions } from './options.js';
import type { Opening, SagaIdentity } from './record.js';
import { mayHaveRun } from './reuse.js';

// Each workflow evaluates this module anew, so this is its own.
const begun = new Set<string>();

export function wasReset(): boolean {
  const { runId, firstExecutionRunId, originalExecutionRunId } = workflowInfo();
  // Older SDKs have only the first of the two.
  return runId !== firstExecutionRunId && runId !== originalExecutionRunId;
}

/**
 * What all starts of a saga under one workflow id share. Only the workflow knows its own rounds, so one that runs a
 * saga more than once has to tell the runs apart, or the services would see repeats.
 */
export function baseIdentity(name: string, input: unknown, given?: string): SagaIdentity {
  const { namespace, workflowId } = workflowInfo();
  const id = hashChain(namespace, workflowId, name, given ?? null);
  if (begun.has(id)) throw mayHaveRun(name);
  begun.add(id);
  return { id, name, inputHash: hashChain(input) };
}

/**
 * What to ask the record for the saga's own identity. A history of an earlier release did not ask, and keeps the base.
 * The patch also keeps a worker of such a release from taking over a newer saga, and going on with other keys.
 */
export function openingOf(base: SagaIdentity, { id, idempotencyKey }: RunOptions): Opening | undefined {
  const { firstExecutionRunId, continuedFromExecutionRunId, attempt, parent } = workflowInfo();
  if (idempotencyKey !== undefined && (typeof idempotencyKey !== 'string' || idempotencyKey === ''))
    throw ApplicationFailure.nonRetryable(
      `Saga "${base.name}": \`idempotencyKey\` must be a string that is not empty`,
      'TypeError',
    );
  const follows = Boolean(continuedFromExecutionRunId);
  if (!patched('saga-chaos-starts')) {
    if (id === undefined && follows && attempt === 1) throw mayHaveRun(base.name);
    return undefined;
  }
  return {
    base,
    idempotencyKey,
    named: id !== undefined || idempotencyKey !== undefined,
    firstRunId: firstExecutionRunId,
    follows,
    isChild: parent !== undefined,
    reset: wasReset(),
  };
}
