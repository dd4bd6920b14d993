// The errors by which two different sagas are kept from sharing keys.
import { ApplicationFailure } from '@temporalio/common';

export function idReused(message: string): Error {
  return ApplicationFailure.nonRetryable(message, 'SagaIdReused');
}

export function mayHaveRun(name: string): Error {
  return idReused(
    `The saga "${name}" may already have run under this workflow id. Give each run its own: run(input, { id })`,
  );
}

export function inputDiffers(workflowId: string, name: string): Error {
  return idReused(
    `The workflow id "${workflowId}" has already run the saga "${name}" with another input. ` +
      'Its idempotency keys would be the same; use a new workflow id.',
  );
}
