// The options of sagas and steps, and the types that are inferred from them.
import type { Duration } from '@temporalio/common';
import type { Budget } from '../agent/allowance.js';
import type { StepContext } from './keys.js';
import type { SagaResult } from './result.js';

export interface Timing {
  /** How long one attempt may take. @default '30s' */
  timeout?: Duration;
  /** Attempts at a step before the saga turns back. Compensations have no limit. @default 5, or 3 for each call of an agent */
  attempts?: number;
  /** The wait before the first retry. It doubles up to a minute, less up to half as jitter. @default '1s' */
  retryDelay?: Duration;
}

export interface SagaOptions extends Timing {
  /** The saga turns back if it has not reached its end, or its point of no return, by then. @default none */
  deadline?: Duration;
  /** What all its agents may spend together. @default none but each agent's own */
  budget?: Omit<Budget, 'deadline'>;
}

export interface RunOptions {
  /** Tells the saga's runs apart in a loop or across continue-as-new. */
  id?: string;
  /**
   * Starts of one workflow id that give the same key are one saga, so that a caller can safely send its start again.
   * @default none: each start is a new saga
   */
  idempotencyKey?: string;
  /** Takes the place of the saga's own, as when an event has brought one. */
  budget?: Budget;
}

/** A saga in either form. */
export interface RunnableSaga<Input, Results, Reversible = true> {
  /** Whether it can be a child. One with a point of no return could not be undone with its parent. */
  readonly reversible: Reversible;
  /** Runs the saga in the current workflow. */
  run(input: Input, options?: RunOptions): Promise<SagaResult<Results>>;
}

export type InputOf<Activity> = Activity extends (input: infer Input, context: StepContext) => unknown
  ? Input
  : never;
export type ResultOf<Activity> = Activity extends (...args: never[]) => infer Result
  ? Awaited<Result>
  : never;
type Accepting<Activities, Input> = {
  [Name in keyof Activities]: Activities[Name] extends (input: Input, context: StepContext) => unknown
    ? Name
    : never;
}[keyof Activities];

export interface ActivityOptions<Activities, Run extends keyof Activities, Reversible = true> extends Timing {
  run: Run;
  /** The activity that undoes `run`, or `null` if there is nothing to undo. It gets the step's input. */
  undo: (Reversible extends true ? Accepting<Activities, InputOf<Activities[Run]>> : never) | null;
  /** Who acts; part of the idempotency key. @default the step's name */
  agent?: string;
  /** @default the workflow's task queue */
  taskQueue?: string;
}

/** An agent or a child saga, which brings its own compensations and time-outs. A child takes only `run` from here. */
export interface DelegateOptions<Task, Result> extends Omit<Timing, 'timeout'> {
  run:
    | { perform: (task: Task, ...rest: never[]) => Promise<Result> }
    | { reversible: true; run: (task: Task) => Promise<SagaResult<Result>> };
  taskQueue?: string;
}

export interface ItemOptions<Item> {
  /** Names an item within its step, and is part of its idempotency key. Use an id, since a position can change. */
  key: (item: Item) => string | number;
  /** How many items run at once, and how many are undone at once. @default 5 */
  concurrency?: number;
}

export interface ApprovalOptions {
  /** How long to wait for an answer. With none by then, the step fails. */
  deadline: Duration;
}
