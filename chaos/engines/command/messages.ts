// The messages of Temporal's gRPC API that the proxy reads.
import type { google, temporal } from '@temporalio/proto';
import { wordsIn } from '../../core/argument-words.js';
import { parseJson } from '../../core/parse-json.js';

export type ActivityTask = temporal.api.workflowservice.v1.IPollActivityTaskQueueResponse;
export type WorkflowTask = temporal.api.workflowservice.v1.IPollWorkflowTaskQueueResponse;
export type WorkflowTaskCompleted = temporal.api.workflowservice.v1.IRespondWorkflowTaskCompletedRequest;
export type Command = temporal.api.command.v1.ICommand;
export type Failure = temporal.api.failure.v1.IFailure;
export type Payload = temporal.api.common.v1.IPayload;
export type TaskQueue = temporal.api.taskqueue.v1.ITaskQueue;

/** The fields that requests of many methods have. */
export interface Request {
  namespace?: string | null;
  identity?: string | null;
  taskQueue?: TaskQueue | string | null;
  taskToken?: Uint8Array | null;
  result?: temporal.api.common.v1.IPayloads | null;
  failure?: Failure | null;
  details?: { payloads?: Payload[] | null } | null;
}

/** Of a duration, or of a time since the epoch. */
export function msOf(time?: google.protobuf.IDuration | null): number {
  return Number(time?.seconds ?? 0) * 1000 + (time?.nanos ?? 0) / 1e6;
}

export function fromMs(ms: number): google.protobuf.IDuration {
  // Protobuf takes a number where its types ask for a Long.
  return { seconds: Math.floor(ms / 1000) as never, nanos: Math.floor((ms % 1000) * 1e6) };
}

/** The data of each payload. For one that has none, such as a null, protobuf gives a plain array and not bytes. */
export function textOf(given: Request['result'], encoding?: BufferEncoding): string {
  return (given?.payloads ?? []).map(({ data }) => Buffer.from(data ?? []).toString(encoding)).join();
}

export function wordsOf({ input }: ActivityTask): Record<string, string> {
  return wordsIn((input?.payloads ?? []).map(({ data }) => parseJson(Buffer.from(data ?? []))));
}

export function tokenOf({ taskToken }: Pick<Request, 'taskToken'>): string {
  return Buffer.from(taskToken ?? []).toString('base64');
}

/** A failure's message, followed by those of its causes. */
export function messageOf({ message, cause }: Failure): string {
  const [own, below] = [message ?? '', cause ? messageOf(cause) : ''];
  return own.includes(below) ? own : [own, below].filter(Boolean).join(': ');
}
