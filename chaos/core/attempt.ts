import type { RecordedFailure } from './plan.js';
import type { RealWaits } from './trial-memo.js';

export interface AttemptInfo {
  trial?: string;
  workflowId: string;
  /** Names one scheduling of an activity, across its attempts. */
  scheduling: string;
  activity: string;
  activityId: string;
  local: boolean;
  temporalAttempt: number;
  timeoutMs: number;
  /** How much shorter that is than its real one. */
  timeoutSavedMs?: number;
  /** Its real time-out for all attempts together, if it has one. */
  totalMs?: number;
  maximumAttempts?: number;
  follows: string[];
  workflowType: string;
  /** A hash of its arguments. */
  args: string;
  /** Those of them that may name a tool. They go into no journal. */
  words?: Record<string, string>;
  /** Where the workflow scheduled it. */
  stack?: string[];
  /** A hash of the whole call stack at that moment. */
  site?: string;
  /** Absent if they were not shortened. */
  waits?: RealWaits;
}

/**
 * What a worker is to do with an attempt. `crowd`: run it with more callers than its pool has connections.
 * `time-out`: give no answer. A failure is to be thrown.
 */
export type Directive = 'fail' | 'refuse' | 'run-twice' | 'crowd' | 'time-out' | RecordedFailure;

/** The type of the failures that the harness injects into an activity. */
export const INJECTED = 'InjectedFault';

export interface Traffic {
  sent: number;
  received: number;
}
