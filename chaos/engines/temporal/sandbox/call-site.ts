// Tells the harness which line scheduled an activity. The SDK maps a stack for every promise, so one more costs little.
import { defaultPayloadConverter } from '@temporalio/common';
import type { ActivityInput, LocalActivityInput, WorkflowInterceptors } from '@temporalio/workflow';
import { framesOf } from '../../../core/stack.js';
import { SITE_HEADER, STACK_HEADER } from '../../../core/trial-memo.js';
import { readMemo } from './read-memo.js';

const MOST_FRAMES = 100;

/** The sandbox's own `Error` is frozen at ten frames, too few to reach past the SDK. `AsyncLocalStorage` is the host's. */
const { AsyncLocalStorage } = globalThis as unknown as { AsyncLocalStorage: object };
const hostError = (AsyncLocalStorage.constructor as (code: string) => () => ErrorConstructor)('return Error');

/** The stack's places in the bundle. With no source map to read, that is cheap enough for the simulator. */
function site(): string {
  const HostError = hostError();
  // eslint-disable-next-line @typescript-eslint/unbound-method -- It is only put back.
  const { prepareStackTrace, stackTraceLimit } = HostError;
  HostError.stackTraceLimit = MOST_FRAMES;
  HostError.prepareStackTrace = (_, frames) =>
    frames
      .filter((frame) => frame.getFileName() === frames[0]!.getFileName())
      .map((frame) => `${frame.getLineNumber()}:${frame.getColumnNumber()}`)
      .join();
  const { stack = '' } = new HostError();
  Object.assign(HostError, { prepareStackTrace, stackTraceLimit });
  return stack;
}

function withStack<Input extends ActivityInput | LocalActivityInput>(input: Input): Input {
  const headers = { ...input.headers, [SITE_HEADER]: defaultPayloadConverter.toPayload(site()) };
  // The simulator maps no other stack, and a finding's line comes from a trial on Temporal.
  if (readMemo()?.simulated) return { ...input, headers };
  // After the message come this function and the interceptor.
  const frames = framesOf((new Error().stack ?? '').split('\n').slice(3).join('\n'));
  return { ...input, headers: { ...headers, [STACK_HEADER]: defaultPayloadConverter.toPayload(frames) } };
}

export function interceptors(): WorkflowInterceptors {
  return {
    outbound: [
      {
        scheduleActivity: (input, next) => next(withStack(input)),
        scheduleLocalActivity: (input, next) => next(withStack(input)),
      },
    ],
  };
}
