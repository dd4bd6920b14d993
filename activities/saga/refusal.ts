import { ApplicationFailure } from '@temporalio/common';

/** A final no, such as a declined card. Throw it from a step or a compensation; any other error is retried. */
export function refusal(message: string): Error {
  return ApplicationFailure.nonRetryable(message, 'Refusal');
}
