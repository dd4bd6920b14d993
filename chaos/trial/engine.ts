// What executes a trial's workflow. An engine knows neither plans nor invariants.
import type { WorkflowHandle } from '@temporalio/client';
import type { AttemptInfo } from '../core/attempt.js';
import type { History } from '../core/history.js';
import type { Journal } from '../core/journal.js';
import type { Point } from '../core/plan.js';
import type { Recorder } from '../core/recorder.js';
import type { TrialMemo } from '../core/trial-memo.js';
import type { EngineName, WorkflowLocation } from '../core/trial.js';
import type { WorkerContext, WorkflowControl } from '../faults/contexts.js';
import type { StartOptions } from '../suite/suite.js';
import type { TrialSide } from '../worker/rpc.js';
import type { WorkerProcess } from '../worker/worker-process.js';

/** What a trial needs of its worker. */
export type TrialWorker = WorkerContext['worker'] &
  Pick<WorkerProcess, 'alone' | 'taskQueue' | 'links' | 'kill' | 'heldResources' | 'health'>;

export interface Engine<Worker extends TrialWorker = TrialWorker> {
  readonly name: EngineName;
  /** Lends the worker that trials share, or one that runs nothing else. */
  withWorker<T>(alone: boolean, work: (worker: Worker) => Promise<T>): Promise<T>;
  /** A saga that has yet to start. `id` is the trial's identity, and its workflow's id. */
  saga(id: string, worker: Worker, observer: SagaObserver): Saga;
}

export interface SagaRequest extends Pick<TrialMemo, 'labels' | 'timeoutsMs' | 'outages'> {
  args: unknown[];
  /** For people who open the workflow: the trial's name, its faults in words, and their kinds if known yet. */
  name: string;
  faults: string[];
  kinds?: string[];
  /** Its worker may be killed or cut off. */
  fragile: boolean;
  executionTimeoutMs?: number;
  /** The suite's own. */
  options?: Omit<StartOptions, 'signalArgs'> & { signalArgs?: unknown[] };
}

export interface LiveAttempt {
  at: Point;
  info: AttemptInfo;
  startedMs: number;
  /** Its own, and those of the other attempts at its scheduling. */
  ownCalls: { at: Point; key?: string }[];
  /** How long its code ran. */
  ranMs?: number;
  open: boolean;
  faulted?: boolean;
  /** The trial keeps it waiting. Its workflow is idle all the same, and skipped time does not count against it. */
  held?: boolean;
  /** It reported a failure, rather than timing out. */
  failed?: boolean;
}

/** Hears of each attempt and call, and decides what becomes of it. */
export interface SagaObserver extends TrialSide {
  readonly recorder: Recorder;
  readonly attempts: LiveAttempt[];
  /** An attempt is out. */
  readonly busy: boolean;
  workerExited(): void;
}

export interface SagaClock {
  /** How many timers were skipped to, or waited for. */
  readonly timersPassed: number;
  /** How much longer the trial would have taken with its real waits. */
  readonly savedMs: number;
  /** A deadline that would have passed during a failed attempt's real back-off has to pass now. */
  afterFailure(attempt: AttemptInfo, ownMs?: number): Promise<void>;
  /** Likewise for the time-out that the attempt before this one ran into. */
  afterTimeout(attempt: AttemptInfo): Promise<void>;
}

export type Rest = Pick<Journal, 'outcome' | 'left' | 'open'>;

export interface RestChecks {
  /** Whether the suite's `interact` has no move to make before the next timer. */
  mayPassTime(): Promise<boolean>;
  /** Whether the trial holds an attempt or a message back. */
  holding(): boolean;
  /**
   * Asked while it does, once nothing else runs. `timerMs`: how long the next timer has to go, if there is one.
   * Resolves to `false` if that timer is to fire, and to `true` if the engine is to look again.
   */
  move(timerMs: number | undefined, isStill: () => boolean): Promise<boolean>;
  /** For a workflow that stays open. Asked once nothing runs and time may pass, with `timerMs` as above. */
  entityAtRest?(timerMs: number | undefined): Promise<Rest | undefined>;
  stuck(): Stuck | undefined;
}

export interface Stuck {
  cause: string;
  reason: string;
  /** Where the workflow threw. */
  stack?: string[];
  /** A worker has its workflow task, and does not finish it. */
  hungTask?: true;
  /** It rests on time alone, so the engine may be to blame. */
  silent?: true;
}

export interface Saga extends WorkflowControl {
  readonly clock: SagaClock;
  /** For the suite's `interact`. */
  readonly handle: WorkflowHandle;
  start(request: SagaRequest): Promise<void>;
  /** Sends the same start again. Resolves to whether that began a run. `closed` is then that run's. */
  startAgain(): Promise<boolean>;
  /** The attempt's `held` has changed. */
  hold?(attempt: AttemptInfo, held: boolean): void;
  /** Changes when the engine gives up on the attempt. */
  attemptState(attempt: AttemptInfo): Promise<string | undefined>;
  /** The attempt will give no answer, so an engine that owns the clock need not wait for its time-out. */
  stall?(attempt: AttemptInfo): void;
  /** Likewise for a call: fires the attempt's next timer of its own, and resolves to whether there was one. Both are indexes. */
  skipWait?(attempt: number, call: number): Promise<boolean>;
  /**
   * Waits until the saga has ended or is parked, and skips the time in which it only waits for timers.
   * Resolves to nothing if it never will, or if its worker crashed; the journal then says why.
   */
  awaitRest(checks: RestChecks): Promise<Rest | undefined>;
  /** Replays its histories, and ends the workflows that are still open. Only Temporal has a history to give. */
  close(
    rest?: Rest,
  ): Promise<{ history?: History; raced?: boolean; skippedWaits?: boolean; workflow: WorkflowLocation }>;
}
