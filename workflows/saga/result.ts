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

/** What a step throws in a saga that is written as a function. */
export class StepError extends Error {
  override readonly name = 'StepError';
  readonly failure: SagaFailure;

  constructor(
    /** Several items or branches can fail. The earliest comes first. */
    readonly failures: SagaFailure[],
    /** To try the step again would change nothing. */
    readonly final = false,
  ) {
    super(failures[0]!.message);
    this.failure = failures[0]!;
  }

  static all(errors: StepError[]): StepError {
    return new StepError(
      errors.flatMap(({ failures }) => failures),
      errors.some(({ final }) => final),
    );
  }

  /** `step` is blamed for an error that does not name one. */
  static from(step: string | undefined, error: unknown): StepError {
    return error instanceof StepError ? error : new StepError([stepFailure(step, error)]);
  }
}

export function stepFailure(step: string | undefined, error: unknown): SagaFailure {
  const cause = error instanceof ActivityFailure ? (error.cause ?? error) : error;
  const refused = cause instanceof ApplicationFailure && cause.nonRetryable;
  return {
    cause: refused ? 'refused' : 'failed',
    step,
    message: cause instanceof Error ? cause.message : String(cause),
  };
}
