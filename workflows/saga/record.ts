import { CancellationScope, proxyLocalActivities } from '@temporalio/workflow';
import type { Duration } from '@temporalio/common';
import type { Direction, StepContext } from './keys.js';
import type { LeftStep } from './result.js';
import { backOff } from './retry.js';

export interface SagaIdentity {
  id: string;
  name: string;
  /** Tells a repeat of this saga from another one that reuses its workflow id. */
  inputHash: string;
}

/** All that it takes to schedule a step or a compensation, without the saga's code. */
export interface Call {
  step: string;
  activity: string;
  input: unknown;
  context: StepContext;
  timeout: Duration;
  retryDelay: Duration;
  taskQueue?: string;
}

export interface Compensation extends Call {
  /** Steps that run in parallel share a stage. */
  stage: number;
}

/**
 * What is known of a saga outside its history. A reset rewinds the history and a termination ends it, but
 * neither takes back an effect, so this record is the authority on which way the saga goes.
 */
export interface SagaRecord {
  direction: Direction | null;
  closed: boolean;
  compensations: Compensation[];
  /** The steps past the point of no return. */
  forwardSteps: string[];
}

export interface RecordActivities {
  /** Adds compensations, unless the direction has been decided. */
  recordCompensations(saga: SagaIdentity, compensations: Compensation[]): Promise<Direction | null>;
  /** The first decision stands for ever. Going forward with no steps left closes the saga. */
  decideSaga(saga: SagaIdentity, direction: Direction, forwardSteps: string[]): Promise<SagaRecord>;
  markSaga(
    saga: SagaIdentity,
    status: 'open' | 'needs-attention' | 'closed',
    left: LeftStep[],
  ): Promise<void>;
}

/** Writes to the record. These outlast cancellation and outages: a saga cannot safely move without them. */
export function write<T>(change: (record: RecordActivities) => Promise<T>): Promise<T> {
  const activities = proxyLocalActivities<RecordActivities>({
    startToCloseTimeout: '10s',
    // Longer waits become timers, so that an outage does not hold a workflow task open.
    localRetryThreshold: '2s',
    retry: backOff('200ms'),
  });
  return CancellationScope.nonCancellable(() => change(activities));
}
