// An error in one trial's own work ends that trial, and not the run.
import { explain, UsageError } from '../core/errors.js';
import type { Recorder } from '../core/recorder.js';

const errors = new WeakMap<Recorder, unknown>();

/** Ends the trial that `recorder` belongs to. A mistake in the suite spoils every trial, and so goes to `failRun`. */
export function failTrial(recorder: Recorder, error: unknown, failRun: (error: unknown) => void): undefined {
  if (error instanceof UsageError) return void failRun(error);
  if (!errors.has(recorder)) errors.set(recorder, error);
  recorder.add({ type: 'disturbed', reason: explain(error) });
}

/** Throws what ended the trial, if an error did. */
export function requireNoError(recorder: Recorder): void {
  if (errors.has(recorder)) throw errors.get(recorder);
}
