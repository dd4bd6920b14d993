import type { StepError } from './result.js';

/**
 * The failures that a saga's functions caught and went on from, by full name. A function that is called again meets
 * them again, or it could take a step as well as that step's fallback.
 */
export class CaughtFailures {
  /** Set while every step is refused because a kept one has failed. Those refusals say nothing about the steps. */
  suspended = false;
  private readonly errors = new Map<string, StepError>();

  add(step: string, error: StepError): void {
    if (!this.suspended) this.errors.set(step, error);
  }

  get(step: string): StepError | undefined {
    return this.errors.get(step);
  }

  /** A failure that a function throws on has not been dealt with, so its step is tried again. */
  forget({ failures }: StepError): void {
    for (const [step, { failure }] of this.errors) if (failures.includes(failure)) this.errors.delete(step);
  }
}
