// What a worker says of an attempt, and what the harness says in its place.
import { defaultPayloadConverter } from '@temporalio/common';
import { INJECTED, type Directive } from '../../core/attempt.js';
import type { AttemptResult } from '../../core/journal.js';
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
  if (directive === 'fail') return injected({ type: INJECTED, message: `${INJECTED}: a passing failure` });
  if (directive === 'refuse')
    return injected({ type: INJECTED, message: `${INJECTED}: refused for good`, nonRetryable: true });
  if (typeof directive !== 'object') return undefined;
  return { method: 'respondActivityTaskFailed', request: { failure: failureOf(directive) } };
}

export function resultOf(report: Report, { retryPolicy }: ActivityTask): AttemptResult {
  if (report === 'silent') return 'lost';
  if (report === 'elsewhere' || report.method === 'respondActivityTaskCompleted') return 'ok';
  const { nonRetryable, type } = report.request.failure?.applicationFailureInfo ?? {};
  return nonRetryable || retryPolicy?.nonRetryableErrorTypes?.includes(type ?? '') ? 'refused' : 'failed';
}

export function errorOf(report: Report): string | undefined {
  if (typeof report === 'string') return report === 'silent' ? 'it gave no answer' : undefined;
  if (report.request.failure) return messageOf(report.request.failure);
  return report.method === 'respondActivityTaskCanceled' ? 'CANCELLED' : undefined;
}
