// The messages between Core and a worker, and between a client and the server.
import type { coresdk, google, temporal } from '@temporalio/proto';
import { proto } from '../../worker/sdk-internals.js';

export type Activation = coresdk.workflow_activation.IWorkflowActivation;
export type Job = coresdk.workflow_activation.IWorkflowActivationJob;
export type Completion = coresdk.workflow_completion.IWorkflowActivationCompletion;
export type Command = coresdk.workflow_commands.WorkflowCommand;
export type StartOptions = coresdk.workflow_activation.IInitializeWorkflow;
export type ScheduleActivity = coresdk.workflow_commands.IScheduleActivity;
export type ScheduleLocalActivity = coresdk.workflow_commands.IScheduleLocalActivity;
export type StartChild = coresdk.workflow_commands.IStartChildWorkflowExecution;
export type ActivityTask = coresdk.activity_task.IActivityTask;
export type ActivityResult = coresdk.activity_result.IActivityExecutionResult;
export type Resolution = coresdk.activity_result.IActivityResolution;
export type Failure = temporal.api.failure.v1.IFailure;
export type Payload = temporal.api.common.v1.IPayload;
export type RetryPolicy = temporal.api.common.v1.IRetryPolicy;
export type RetryState = temporal.api.enums.v1.RetryState;
export type TimeoutType = temporal.api.enums.v1.TimeoutType;

export const { RetryState, TimeoutType } = proto.temporal.api.enums.v1;
export const { ActivityCancellationType } = proto.coresdk.workflow_commands;
export const { ChildWorkflowCancellationType, ParentClosePolicy } = proto.coresdk.child_workflow;

/** A duration, or a time since the epoch. */
type Time = google.protobuf.IDuration;

/** Temporal takes zero for "not set". */
export function msOf(time: Time | null | undefined): number | undefined {
  return Number(time?.seconds ?? 0) * 1000 + (time?.nanos ?? 0) / 1e6 || undefined;
}

/** The encoder takes a number wherever the types ask for a `Long`. */
export function long(value: number): never {
  return value as never;
}

export function timeOf(ms = 0): Time {
  return Number.isFinite(ms)
    ? { seconds: long(Math.floor(ms / 1000)), nanos: Math.round((ms % 1000) * 1e6) }
    : {};
}
