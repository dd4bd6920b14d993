import { ActivityFailure, ApplicationFailure } from '@temporalio/workflow';

export interface SagaFailure {
  /** `already-undone`: an earlier run with this workflow id had turned back. `abandoned`: its workflow died. */
  cause: 'refused' | 'failed' | 'cancelled' | 'deadline' | 'already-undone' | 'abandoned';
  step?: string;
  message: string;
}

/** A step that could not be undone or, past the point of no return, not be finished. */
export interface LeftStep {
  step: string;
  message: string;
}

export type SagaResult<Results> =
  | { outcome: 'completed'; results: Results }
  | { outcome: 'compensated'; failure: SagaFailure }
  | { outcome: 'dismissed'; left: LeftStep[] };

export function stepFailure(step: string, error: unknown): SagaFailure & LeftStep {
  const cause = error instanceof ActivityFailure ? (error.cause ?? error) : error;
  const refused = cause instanceof ApplicationFailure && cause.nonRetryable;
  return {
    cause: refused ? 'refused' : 'failed',
    step,
    message: cause instanceof Error ? cause.message : String(cause),
  };
}
