// What the harness's workflow interceptors tell each other, the activity interceptor and the harness.
import type { RetryPolicy } from '@temporalio/common';
import type { RunEnd } from './observation.js';

/** The key of the harness's entry in a workflow's memo, and of its header on activities. */
export const TRIAL_KEY = 'sagaChaos';
export const WAITS_HEADER = 'sagaChaosWaits';
export const STACK_HEADER = 'sagaChaosStack';
export const SITE_HEADER = 'sagaChaosSite';
export const TIMERS_QUERY = 'sagaChaosTimers';
export const SKIP_SIGNAL = 'sagaChaosSkip';

/** In `follows`, this and a workflow type stand for the activities of a child that has ended. In `labels`, for its faults. */
export const CHILD = 'child:';

/** In `labels`, the key of the faults on events, messages and timers, which belong to no activity. */
export const EVENT_FAULTS = 'event faults';

export interface TrialMemo {
  trial: string;
  /** The plan in words, for whoever opens the workflow in Temporal UI. */
  plan: string[];
  /** For the timeline in Temporal UI: what each compensation undoes, and the faults by `<activity> <occurrence>`. */
  labels: Record<string, string>;
  /** Shorter time-outs for the activities that a fault will leave without an answer. */
  timeoutsMs: Record<string, number>;
  /** The activities that an outage is to wear out. */
  outages: string[];
  /** The clock is virtual, so no wait has to be shortened. */
  simulated?: true;
  /** How far the clock had been skipped when this workflow or run began. */
  skippedMs?: number;
  /** The activities that had ended by then. */
  follows?: string[];
}

export interface TrialHeader extends Pick<RetryPolicy, 'maximumAttempts' | 'nonRetryableErrorTypes'> {
  trial?: string;
  follows: string[];
}

export interface BackOff {
  initialMs: number;
  coefficient: number;
  maximumMs: number;
}

/** The waits that an activity would have had, had they not been shortened. */
export interface RealWaits extends BackOff {
  /** How much was taken off its time-out. */
  timeoutSavedMs: number;
  /** Its time-out for all attempts together. */
  totalMs?: number;
  /** When its workflow's next timer was due as it was scheduled. */
  nextTimerAt?: number;
}

/** Times are on the real clock. */
export interface Timers {
  /** The earliest first. */
  pending: { seq: number; at: number }[];
  /** A signal of its own is on its way to another workflow, which the server does not show. */
  sending: boolean;
  /** Changes with the timers, so that a signal that is late, or that a reset delivers again, does nothing. */
  version: string;
}

/** What a run tells the harness when its timers change, or when it closes. */
export interface RunChange {
  /** How long each pending timer has to go. */
  timersMs: number[];
  /** How many have fired since it last told. */
  fired: number;
  end?: RunEnd;
}

export interface Skip {
  to: number;
  /** Named, not left to follow from `to`: a worker's clock can differ from a replay's, as after a lost task. */
  fire: number[];
  version: string;
}

/** A row's text on the timeline. Temporal refuses one of over 400 bytes. */
export function rowSummary(parts: (string | undefined)[]): string | undefined {
  return parts.filter(Boolean).join('; ').slice(0, 90) || undefined;
}

const RETRY_SPEED_UP = 20;
const LONGEST_RETRY_MS = 1000;

export function shortRetryMs(realMs: number): number {
  return Math.min(Math.ceil(realMs / RETRY_SPEED_UP), LONGEST_RETRY_MS);
}

/** The wait that follows an attempt. */
export function backOffMs({ initialMs, coefficient, maximumMs }: BackOff, attempt: number): number {
  return Math.min(initialMs * coefficient ** (attempt - 1), maximumMs);
}

/** Past this many, timers may be meant never to end: a child's that was left to run on, or a parked saga's reminders. */
export const TIMERS_THAT_RECUR = 20;
