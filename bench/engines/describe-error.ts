import type { ActivityFailure, ApplicationFailure, TimeoutFailure } from '@temporalio/common';

type AnyFailure = Error &
  Partial<
    Pick<ActivityFailure, 'retryState'> &
      Pick<ApplicationFailure, 'type' | 'nonRetryable' | 'details'> &
      Pick<TimeoutFailure, 'timeoutType'>
  >;

/** Their messages change with the server's version. */
const WORDED_BY_SERVER = ['TimeoutFailure', 'TerminatedFailure', 'ServerFailure', 'QueryNotRegisteredError'];

/** What code can tell of an error and its causes, on one line. */
export function describeError(error: unknown): string {
  const { name, message, type, nonRetryable, retryState, timeoutType, details, cause } = error as AnyFailure;
  const facts = JSON.stringify({
    message: WORDED_BY_SERVER.includes(name) ? undefined : message,
    type: type ?? undefined,
    nonRetryable: nonRetryable || undefined,
    retryState,
    timeoutType,
    details: details?.length ? details : undefined,
  });
  return `${name} ${facts}${cause ? ` <- ${describeError(cause)}` : ''}`;
}
