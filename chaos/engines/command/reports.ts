// What a worker says of an attempt, and what the harness says in its place.
import { defaultPayloadConverter } from '@temporalio/common';
import { injectedFailure, NO_ANSWER, resultOfFailure, type Directive } from '../../core/attempt.js';
import type { AttemptResult } from '../../core/observation.js';
import type { RecordedFailure } from '../../core/plan.js';
import type { Call } from './grpc-server.js';
import { messageOf, type ActivityTask, type Failure } from './messages.js';

/** `silent`: no report came, or none is to be sent. `elsewhere`: something other than the worker completed it. */
export type Report = Pick<Call, 'method' | 'request'> | 'silent' | 'elsewhere';

function failureOf({ message, type, nonRetryable, details = [], cause }: RecordedFailure): Failure {
  const payloads = details.map((detail) => defaultPayloadConverter.toPayload(detail));
  return {
    message,
    applicationFailureInfo: { type, nonRetryable, details: payloads.length > 0 ? { payloads } : null },
    cause: cause && failureOf(cause),
  };
}

export function injected(directive: Directive | undefined): Report | undefined {
  if (directive === 'time-out') return 'silent';
  const failure = injectedFailure(directive);
  return failure && { method: 'respondActivityTaskFailed', request: { failure: failureOf(failure) } };
}

export function resultOf(report: Report, { retryPolicy }: ActivityTask): AttemptResult {
  if (report === 'silent') return 'lost';
  if (report === 'elsewhere' || report.method === 'respondActivityTaskCompleted') return 'ok';
  return resultOfFailure(
    report.request.failure?.applicationFailureInfo ?? {},
    retryPolicy?.nonRetryableErrorTypes,
  );
}

export function errorOf(report: Report): string | undefined {
  if (typeof report === 'string') return report === 'silent' ? NO_ANSWER : undefined;
  if (report.request.failure) return messageOf(report.request.failure);
  return report.method === 'respondActivityTaskCanceled' ? 'CANCELLED' : undefined;
}
