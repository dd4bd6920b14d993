import { CancellationScope, proxyLocalActivities } from '@temporalio/workflow';
import type { Duration } from '@temporalio/common';
import type { CallIdentity } from './call-identity.js';
import type { Direction, StepContext } from './keys.js';
import type { LeftStep } from './result.js';
import { backOff } from './retry.js';

export interface SagaIdentity {
  id: string;
  name: string;
  /** Tells a repeat of this saga from another one that would have its keys. */
  inputHash: string;
  /** What it shares with other starts of its workflow id. A saga that an earlier release began has none. */
  baseId?: string | null;
}

/** What a run knows of which saga it belongs to. */
export interface Opening {
  base: SagaIdentity;
  idempotencyKey?: string;
  /** The workflow has named the saga, so it may follow a continue-as-new. */
  named: boolean;
  firstRunId: string;
  /** The run is a retry, a continuation or a later tick of a cron schedule. */
  follows: boolean;
  isChild: boolean;
  reset: boolean;
}

export interface Opened {
  saga: SagaIdentity;
  /** The updates that a reset has brought along for approvals. */
  answers: { updateId: string; answer: unknown }[];
}

/** A step with no compensation, whose effect therefore lasts. */
export interface LastingStep extends CallIdentity {
  step: string;
}

/** The steps with no compensation that one run has come to. */
export interface Path {
  tried: string[];
  done: string[];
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
  // Histories from before these existed lack them.
  /** The id that the keys in `keptAs` were made from. */
  id?: string;
  /** The steps that it went forward with. With no list, that is all of them. */
  kept?: string[] | null;
  /** What each of those ran, in the same order. */
  keptAs?: (CallIdentity | null)[];
  /** What to undo although it goes forward: steps that some run began, and that are not kept. */
  strays?: Compensation[];
  /** The record was lost, and written again from one run's history. */
  restored?: boolean;
  /** The steps that an operator has given up on, in any run. They are in none of the lists to undo. */
  dismissed?: string[];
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
  /** The steps with no compensation that are about to start. */
  lasting?: LastingStep[];
  path?: Path;
}

export interface Decision extends Seen {
  /** The steps to go forward with. @default all that are recorded */
  kept?: string[];
  /** The kept steps have been repeated, so they are in effect whatever a lost record said. */
  confirmed?: boolean;
  path?: Path;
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

export type SagaState = 'open' | 'needs-attention' | 'closed';

/** Why a saga's state was left as it was. */
export interface Marked {
  /** An operator has already given up on all the steps that it would park with. */
  dismissed?: boolean;
  /** The steps with no compensation that another run took, and that this one would close without. */
  overlooked?: string[];
}

export interface RecordActivities {
  openSaga(opening: Opening): Promise<Opened>;
  /** Adds compensations, unless the direction has been decided. */
  recordCompensations(saga: SagaIdentity, added: Compensation[], progress?: Progress): Promise<Recording>;
  /** Adds steps past the point of no return, unless the saga has closed without them. */
  recordLateSteps(saga: SagaIdentity, steps: LastingStep[], path?: Path): Promise<Refusal | null>;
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
  /** Histories of earlier releases have no answer. */
  markSaga(saga: SagaIdentity, status: SagaState, left: LeftStep[], path?: Path): Promise<Marked | undefined>;
}

/** Writes to the record. These outlast cancellation and outages: a saga cannot safely move without them. */
export function write<T>(
  change: (record: RecordActivities) => Promise<T>,
  startToCloseTimeout: Duration = '10s',
): Promise<T> {
  const activities = proxyLocalActivities<RecordActivities>({
    startToCloseTimeout,
    // Longer waits become timers, so that an outage does not hold a workflow task open.
    localRetryThreshold: '2s',
    retry: backOff('200ms'),
  });
  return CancellationScope.nonCancellable(() => change(activities));
}
