// A workflow interceptor that adds each command to the trace.
import type { ConcludeActivationInput, WorkflowInterceptors } from '@temporalio/workflow';
import { pendingTimers } from '../../chaos/engines/temporal/sandbox/clock.js';
import { note } from './trace.js';

type Command = ConcludeActivationInput['commands'][number];

/** A timer that the harness skipped to is still open to the SDK, which cancels it along with its scope. */
const skipped = new Set<number>();

function isPending(seq: number): boolean {
  return pendingTimers().pending.some((timer) => timer.seq === seq);
}

/** Queries come at any time, and a replay does not repeat an update's rejection. */
function isCompared({ respondToQuery, updateResponse, cancelTimer }: Command): boolean {
  return !respondToQuery && !updateResponse?.rejected && !(cancelTimer && skipped.has(cancelTimer.seq!));
}

function describeCommand(command: Command): string {
  const [kind, fields] = Object.entries(command).find(([key, value]) => value && key !== 'userMetadata')! as [
    string,
    Record<string, string | number | undefined>,
  ];
  const name = fields.activityType ?? fields.workflowType ?? fields.signalName ?? fields.patchId;
  const answer = ['accepted', 'completed'].find((key) => key in fields);
  return [kind, fields.seq ?? fields.childWorkflowSeq, name ?? answer].filter(Boolean).join(' ');
}

export function interceptors(): WorkflowInterceptors {
  return {
    outbound: [
      {
        startTimer(input, next) {
          const timer = next(input);
          if (isPending(input.seq)) timer.catch(() => isPending(input.seq) || skipped.add(input.seq));
          return timer;
        },
      },
    ],
    internals: [
      {
        concludeActivation(input, next) {
          for (const command of input.commands.filter(isCompared)) note('commands', describeCommand(command));
          return next(input);
        },
      },
    ],
  };
}
