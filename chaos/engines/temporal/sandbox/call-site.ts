// Tells the harness which line scheduled an activity. The SDK maps a stack for every promise, so one more costs little.
import { defaultPayloadConverter } from '@temporalio/common';
import type { ActivityInput, LocalActivityInput, WorkflowInterceptors } from '@temporalio/workflow';
import { framesOf } from '../../../core/stack.js';
import { STACK_HEADER } from '../../../core/trial-memo.js';
import { readMemo } from './read-memo.js';

function withStack<Input extends ActivityInput | LocalActivityInput>(input: Input): Input {
  // The simulator maps no other stack, and a finding's line comes from a trial on Temporal.
  if (readMemo()?.simulated) return input;
  // After the message come this function and the interceptor.
  const frames = framesOf((new Error().stack ?? '').split('\n').slice(3).join('\n'));
  return {
    ...input,
    headers: { ...input.headers, [STACK_HEADER]: defaultPayloadConverter.toPayload(frames) },
  };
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
