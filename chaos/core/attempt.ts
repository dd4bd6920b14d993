import type { AttemptResult } from './observation.js';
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

export const NO_ANSWER = 'it gave no answer';

/** What an attempt is to throw in place of its own end. */
export function injectedFailure(directive?: Directive): RecordedFailure | undefined {
  if (directive === 'fail') return { type: INJECTED, message: `${INJECTED}: a passing failure` };
  if (directive === 'refuse')
    return { type: INJECTED, message: `${INJECTED}: refused for good`, nonRetryable: true };
  return typeof directive === 'object' ? directive : undefined;
}

/** `finalTypes` are those that the retry policy does not retry. */
export function resultOfFailure(
  { type, nonRetryable }: { type?: string | null; nonRetryable?: boolean | null },
  finalTypes?: string[] | null,
): AttemptResult {
  return nonRetryable || finalTypes?.includes(type ?? '') ? 'refused' : 'failed';
}

/** An attempt whose code ran several times had its effect if any run did. The first result is the one that it reports. */
export const resultOfRuns = (results: AttemptResult[]): AttemptResult =>
  results.includes('ok') ? 'ok' : results[0]!;

/** Enough callers that some have to wait for a connection. */
export const crowdFor = (poolSize: number): number => poolSize + 2;

export interface Traffic {
  sent: number;
  received: number;
}
