// Tells the harness of a run's timers, and of the handlers and children that it leaves behind as it closes.
import {
  ParentClosePolicy,
  proxySinks,
  workflowInfo,
  type ConcludeActivationInput,
  type WorkflowInterceptors,
} from '@temporalio/workflow';
import type { RunEnd } from '../../../core/observation.js';
import { TRIAL_KEY, type RunChange } from '../../../core/trial-memo.js';
import { pendingTimers, timersDueInMs, timersFired } from './clock.js';

type Open = Set<{ name: string }>;

// Each workflow evaluates this module anew, so this state is its own.
const handlers: Open = new Set();
const children: Open = new Set();
let told = { version: pendingTimers().version, fired: 0 };

/** Watches from the side: a further promise in the chain could change the order of the workflow's commands. */
function track<Work extends Promise<unknown>>(open: Open, name: string, work: Work): Work {
  const entry = { name };
  const close = (): unknown => open.delete(entry);
  open.add(entry);
  work.then(close, close);
  return work;
}

function howItCloses({ commands }: ConcludeActivationInput): RunEnd['how'] | undefined {
  for (const command of commands) {
    if (command.continueAsNewWorkflowExecution) return 'continued';
    if (command.failWorkflowExecution) return workflowInfo().retryPolicy ? 'retried' : 'ended';
    if (command.completeWorkflowExecution ?? command.cancelWorkflowExecution) return 'ended';
  }
}

function changeIn(input: ConcludeActivationInput): RunChange | undefined {
  const before = told;
  told = { version: pendingTimers().version, fired: timersFired() };
  const names = (open: Open): string[] => [...open].map(({ name }) => name);
  const how = howItCloses(input);
  const notable = how && (how !== 'ended' || handlers.size + children.size > 0);
  const timersMs = timersDueInMs();
  if (!notable && told.version === before.version && !(how && timersMs.length > 0)) return undefined;
  return {
    timersMs: how ? [] : timersMs,
    fired: told.fired - before.fired,
    end: notable ? { how, handlers: names(handlers), children: names(children) } : undefined,
  };
}

export function interceptors(): WorkflowInterceptors {
  const { [TRIAL_KEY]: harness } = proxySinks<{ [TRIAL_KEY]: { runChanged(change: RunChange): void } }>();
  return {
    inbound: [
      {
        handleSignal: (input, next) => track(handlers, input.signalName, next(input)),
        handleUpdate: (input, next) => track(handlers, input.name, next(input)),
      },
    ],
    outbound: [
      {
        startChildWorkflowExecution(input, next) {
          const starting = next(input);
          const { parentClosePolicy } = input.options;
          if (parentClosePolicy && parentClosePolicy !== ParentClosePolicy.TERMINATE) return starting;
          starting.then(
            ([started, completed]) =>
              void track(children, input.workflowType, Promise.all([started, completed])),
            () => {},
          );
          return starting;
        },
      },
    ],
    internals: [
      {
        concludeActivation(input, next) {
          const change = changeIn(input);
          if (change && !workflowInfo().unsafe.isReplaying) harness.runChanged(change);
          return next(input);
        },
      },
    ],
  };
}
