// What the parts of one trial's simulated server share.
import type { Activation, ActivityResult, ActivityTask, Completion, Payload } from './messages.js';
import type { VirtualClock } from './virtual-clock.js';

export interface AttemptListener {
  completed(result: ActivityResult): void;
  heartbeat(details: Payload[]): void;
}

/** The trial's way to its worker. */
export interface Tasks {
  /** Resolves to nothing if the worker is lost first. */
  activate(activation: Activation): Promise<Completion | undefined>;
  /** Frees a workflow's memory in the worker. */
  evict(runId: string): Promise<unknown>;
  /** Returns the function that sends the attempt its cancellation. */
  startAttempt(
    start: ActivityTask['start'],
    listener: AttemptListener,
  ): (cancel: ActivityTask['cancel']) => void;
}

export interface TrialServer {
  readonly namespace: string;
  readonly clock: VirtualClock;
  readonly tasks: Tasks;
  /** How long, in real time, an attempt that a fault may leave hanging is waited for. */
  patienceMs(activity: string): number | undefined;
  /** Whether a fault hit the latest attempt of a scheduling. */
  wasFaulted(scheduling: string): boolean;
  /** It may have become idle. */
  changed(): void;
  /** The trial needs something that is not simulated, and has to be run on Temporal. */
  decline(reason: string): void;
}
