import type { Frame } from './frame.js';
import type { LeftStep, SagaResult, StepError } from './result.js';

/** Parks the saga. Resolves with what an operator dismissed, or with nothing if it is to try again. */
export type Park = (error: StepError) => Promise<LeftStep[] | undefined>;

/** What keeps a run from passing its point of no return: the kept steps that it has not taken. */
export type Missing = () => StepError | undefined;

/** A saga's own part in one run: its list of steps, or its function. */
export interface Program {
  /** Takes the steps before the point of no return. It rejects only once none is running. */
  runReversible(frame: () => Frame): Promise<void>;
  /** What there is still to do if the saga goes forward. */
  forwardSteps(): string[];
  /** Does that, and any reversible steps that are left because this run had tried to turn back. */
  finish(frame: () => Frame, park: Park, missing: Missing): Promise<SagaResult<unknown>>;
  /** The steps that another run may have left in effect, besides these. */
  unaccounted(recorded: string[]): string[];
  /** Whether it could wait for an approval of this name. */
  mayAsk(step: string): boolean;
}
