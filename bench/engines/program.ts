// A small workflow as plain data, which `workflows.ts` interprets.
import type { RetryPolicy } from '@temporalio/common';
import type {
  ActivityCancellationType,
  ChildWorkflowCancellationType,
  ParentClosePolicy,
} from '@temporalio/workflow';

/** The type of failure that some retry policies list as not to be retried. */
export const LISTED_TYPE = 'Listed';

export type Behaviour =
  | { does: 'succeed' | 'refuse' | 'fail-as-listed' }
  | { does: 'fail' | 'throw-plain' | 'name-delay' | 'heartbeat'; times: number }
  /** Stays out until it is released, and then ends in this way. */
  | { does: 'hold'; then: 'return' | 'await-cancel' | 'ignore-cancel' | 'fail-on-cancel' }
  | { does: 'await-hold' | 'release'; held: string };

export interface ActivityStep {
  type: 'activity';
  /** No two steps share one, since the journal numbers an activity's schedulings in the order they arrive. */
  name: string;
  behaviour: Behaviour;
  retry: RetryPolicy;
  cancellationType: ActivityCancellationType;
  local?: boolean;
  /** Its back-offs are above `localRetryThreshold`, and so become timers. */
  timerBackOff?: boolean;
}

export interface ChildStep {
  type: 'child';
  id: string;
  /** What the parent does once the child has started. */
  then: 'await' | 'signal' | 'duplicate' | 'cancel' | 'cancel-externally' | 'leave' | 'address-closed';
  program: Program;
  cancellationType: ChildWorkflowCancellationType;
  parentClosePolicy: ParentClosePolicy;
  retry?: RetryPolicy;
}

export type Message =
  | { type: 'query'; known: boolean }
  | { type: 'update'; handler: 'returns' | 'rejects' | 'fails' | 'unknown'; awaits?: ActivityStep };

/** The client sends the messages, and then the signal that ends the step. */
export interface ReceiveStep {
  type: 'receive';
  id: string;
  messages: Message[];
  timeoutHours?: number;
}

export interface ParallelStep {
  type: 'parallel';
  join: 'all' | 'race' | 'allSettled';
  /** All but the first begin with a timer, so that only one is awake at a time. */
  branches: Step[][];
  cancelsRest: boolean;
}

export interface ScopeStep {
  type: 'scope';
  kind: 'non-cancellable' | 'cancelled-at-once' | 'timeout';
  hours?: number;
  body: Step[];
}

/** Cancels an activity that is known to be out. */
export interface InterruptStep {
  type: 'interrupt';
  held: ActivityStep;
  awaitHold: ActivityStep;
  release: ActivityStep;
}

export type Step =
  | ActivityStep
  | ChildStep
  | ReceiveStep
  | ParallelStep
  | ScopeStep
  | InterruptStep
  | { type: 'sleep' | 'condition'; hours: number }
  | { type: 'try'; body: Step[]; catch?: Step[]; finally?: Step[] }
  /** These really run side by side, so nothing follows from the order in which they end. */
  | { type: 'batch'; steps: (ActivityStep | ChildStep)[] }
  | { type: 'throw'; nonRetryable: boolean }
  | { type: 'patched' | 'deprecate-patch' | 'memo'; id: string }
  | { type: 'await-signal' | 'await-cancel' | 'signal-parent' };

export interface Program {
  steps: Step[];
  /** It continues as new with this. */
  next?: Program;
  /** How many runs it continues. */
  run?: number;
}
