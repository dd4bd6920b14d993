import { CancellationScope, proxyLocalActivities } from '@temporalio/workflow';
import type { Duration } from '@temporalio/common';
import type { CallIdentity } from './call-identity.js';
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

export interface Compensation extends Call, Pick<CallIdentity, 'run'> {
  /** The place in the saga's list. Steps that run in parallel share a stage. */
  stage: number;
  /** The order within a stage, of items and of a child's steps. Those that were recorded together share it. */
  order?: number;
}

/**
 * What is known of a saga outside its history. A reset rewinds the history and a termination ends it, but
 * neither takes back an effect, so this record is the authority on which way the saga goes.
 */
export interface SagaRecord {
  direction: Direction | null;
  closed: boolean;
  /** What to undo, if the saga goes back. */
  compensations: Compensation[];
  /** The steps past the point of no return. */
  forwardSteps: string[];
  // Histories from before these five existed lack them.
  /** The id that the keys in `keptAs` were made from. */
  id?: string;
  /** The steps with a compensation that it went forward with. With no list, that is all of them. */
  kept?: string[] | null;
  /** What each of those ran, in the same order. */
  keptAs?: (CallIdentity | null)[];
  /** What to undo although it goes forward: steps that some run began, and that are not kept. */
  strays?: Compensation[];
  /** The record was lost, and written again from one run's history. */
  restored?: boolean;
}

/** What a run knows of the record from its own history, by which a lost one is noticed and written again. */
export interface Seen {
  /** The compensations that it has seen recorded. Absent until it has seen the record at all. */
  recorded?: Compensation[];
  /** The run began with a reset, so a record may be due even before its first write. */
  reset?: boolean;
}

export interface Progress extends Seen {
  /** The steps that have failed in this run. */
  failed?: string[];
}

export interface Decision extends Seen {
  /** The steps with a compensation to go forward with. @default all that are recorded */
  kept?: string[];
  /** The kept steps have been repeated, so they are in effect whatever a lost record said. */
  confirmed?: boolean;
}

/** Why the steps of a write may not start. */
export interface Refusal {
  step: string;
  /**
   * `excluded`: the saga went forward without the step. `kept-failed`: it went forward with one that has failed in
   * this run. `name-taken`: another call is on record under the name. `too-large`: nothing was written.
   */
  reason: 'excluded' | 'kept-failed' | 'name-taken' | 'too-large';
}

export type Recording = Direction | null | Refusal;

export interface RecordActivities {
  /** Adds compensations, unless the direction has been decided. */
  recordCompensations(saga: SagaIdentity, added: Compensation[], progress?: Progress): Promise<Recording>;
  /**
   * The first decision stands for ever. Going forward with nothing left to do closes the saga. A restored record
   * stays undecided until a decision to go forward is confirmed.
   */
  decideSaga(
    saga: SagaIdentity,
    direction: Direction,
    forwardSteps: string[],
    decision?: Decision,
  ): Promise<SagaRecord>;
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
