// The failures that Core and the server make. Workflows may match on their messages, so those are Temporal's.
import { Metadata } from '@grpc/grpc-js';
import {
  RetryState,
  TimeoutType,
  type Failure,
  type Payload,
  type Resolution,
  type ScheduleActivity,
  type StartChild,
} from './messages.js';

type Named = Pick<ScheduleActivity, 'activityId' | 'activityType'>;

const TIMEOUT_NAMES: Partial<Record<TimeoutType, string>> = {
  [TimeoutType.TIMEOUT_TYPE_START_TO_CLOSE]: 'StartToClose',
  [TimeoutType.TIMEOUT_TYPE_SCHEDULE_TO_CLOSE]: 'ScheduleToClose',
  [TimeoutType.TIMEOUT_TYPE_HEARTBEAT]: 'Heartbeat',
};

export const NO_TIME_LEFT =
  'Not enough time to schedule next retry before activity ScheduleToClose timeout, giving up retrying';

export const CANCELLED: Failure = { canceledFailureInfo: {} };

export function activityFailure(
  { activityId, activityType }: Named,
  message: string,
  cause: Failure,
  retryState: RetryState = RetryState.RETRY_STATE_CANCEL_REQUESTED,
): Failure {
  return {
    message,
    cause,
    activityFailureInfo: { activityId, activityType: { name: activityType }, retryState },
  };
}

export function activityCancelled(activity: Named, cause = CANCELLED): Resolution {
  return { cancelled: { failure: activityFailure(activity, 'Activity cancelled', cause) } };
}

export function activityTimeout(timeoutType: TimeoutType, payloads?: Payload[]): Failure {
  return {
    message: `activity ${TIMEOUT_NAMES[timeoutType]} timeout`,
    source: 'Server',
    timeoutFailureInfo: { timeoutType, lastHeartbeatDetails: payloads && { payloads } },
  };
}

export function childFailure(
  { namespace, workflowId, workflowType, runId }: StartChild & { runId?: string },
  message: string,
  cause: Failure,
  retryState: RetryState = RetryState.RETRY_STATE_NON_RETRYABLE_FAILURE,
): Failure {
  return {
    message,
    cause,
    childWorkflowExecutionFailureInfo: {
      namespace,
      workflowExecution: { workflowId, runId },
      workflowType: { name: workflowType },
      retryState,
    },
  };
}

export function childCancelled(child: StartChild & { runId?: string }): { cancelled: { failure: Failure } } {
  return { cancelled: { failure: childFailure(child, 'Child Workflow execution cancelled', CANCELLED) } };
}

export function externalNotFound(verb: 'signal' | 'cancel'): Failure {
  return {
    message: `Unable to ${verb} external workflow because ${verb === 'signal' ? 'it was ' : ''}not found`,
    applicationFailureInfo: { type: 'ExternalWorkflowExecutionNotFound' },
  };
}

export const UPDATE_OUTLIVED: Failure = {
  message: 'Workflow Update failed because the Workflow completed before the Update completed.',
  source: 'Server',
  applicationFailureInfo: { type: 'AcceptedUpdateCompletedWorkflow', nonRetryable: true },
};

/** As the client expects it of gRPC. */
export function serviceError(
  code: 'INVALID_ARGUMENT' | 'NOT_FOUND' | 'ALREADY_EXISTS' | 'UNIMPLEMENTED',
  details: string,
): Error {
  const number = { INVALID_ARGUMENT: 3, NOT_FOUND: 5, ALREADY_EXISTS: 6, UNIMPLEMENTED: 12 }[code];
  const metadata = new Metadata();
  return Object.assign(new Error(`${number} ${code}: ${details}`), { code: number, details, metadata });
}

export const alreadyCompleted = (): Error =>
  serviceError('NOT_FOUND', 'workflow execution already completed');
