import { msToNumber } from '@temporalio/common';
import type { Duration } from '@temporalio/common';
import type { Budget } from '../agent/allowance.js';
import type { StepContext } from './keys.js';
import type { SagaResult } from './result.js';
import { SagaRun } from './saga-run.js';
import type { Definition, Step } from './saga-run.js';

interface Timing {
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

interface RunOptions {
  id?: string;
  budget?: Budget;
}

type InputOf<Activity> = Activity extends (input: infer Input, context: StepContext) => unknown
  ? Input
  : never;
type ResultOf<Activity> = Activity extends (...args: never[]) => infer Result ? Awaited<Result> : never;
type Accepting<Activities, Input> = {
  [Name in keyof Activities]: Activities[Name] extends (input: Input, context: StepContext) => unknown
    ? Name
    : never;
}[keyof Activities];

export interface StepOptions<
  Input,
  Activities,
  Results,
  Run extends keyof Activities,
  Reversible,
> extends Timing {
  run: Run;
  /** The activity that undoes `run`, or `null` if there is nothing to undo. It gets the step's input. */
  undo: (Reversible extends true ? Accepting<Activities, InputOf<Activities[Run]>> : never) | null;
  input: (input: Input, results: Results) => InputOf<Activities[Run]>;
  /** Who acts; part of the idempotency key. @default the step's name */
  agent?: string;
  /** @default the workflow's task queue */
  taskQueue?: string;
}

/** An agent brings its own compensation and time-outs. */
export interface AgentStep<Input, Results, Task, Result> extends Omit<Timing, 'timeout'> {
  run: { perform: (task: Task, ...rest: never[]) => Promise<Result> };
  input: (input: Input, results: Results) => NoInfer<Task>;
  taskQueue?: string;
}

interface Patch<Id> {
  /** For a step that is added while sagas are open: an id for Temporal's `patched()`. Those past its place skip it. */
  patch?: Id;
}

type Skipped<Id> = Id extends string ? undefined : never;

type StepResult<Activities, Run> = Run extends keyof Activities
  ? ResultOf<Activities[Run]>
  : Run extends { perform: infer Perform }
    ? ResultOf<Perform>
    : never;

type AnyAgentStep<Input, Results> = Omit<AgentStep<Input, Results, never, unknown>, 'input'> & {
  input: (input: Input, results: Results) => unknown;
};

type AnyStep<Input, Activities, Results, Reversible> = {
  [Run in keyof Activities]: StepOptions<Input, Activities, Results, Run, Reversible>;
}[keyof Activities];

export interface Saga<Input, Activities, Results = object, Reversible = true> {
  step<Name extends string, Run extends keyof Activities, Id extends string = never>(
    name: Name,
    step: StepOptions<Input, Activities, Results, Run, Reversible> & Patch<Id>,
  ): Saga<Input, Activities, Results & Record<Name, ResultOf<Activities[Run]> | Skipped<Id>>, Reversible>;

  step<Name extends string, Task, Result, Id extends string = never>(
    name: Name,
    step: AgentStep<Input, Results, Task, Result> & Patch<Id>,
  ): Saga<Input, Activities, Results & Record<Name, Result | Skipped<Id>>, Reversible>;

  /** Steps that run side by side, and are undone side by side. */
  parallel<
    Steps extends Record<
      string,
      (AnyStep<Input, Activities, Results, Reversible> | AnyAgentStep<Input, Results>) & Patch<string>
    >,
  >(
    steps: Steps,
  ): Saga<
    Input,
    Activities,
    Results & {
      [Name in keyof Steps]:
        | StepResult<Activities, Steps[Name]['run']>
        | (Steps[Name] extends { patch: string } ? undefined : never);
    },
    Reversible
  >;

  /** Once the steps so far are done, nothing is undone: later steps retry until they succeed. */
  pointOfNoReturn(): Saga<Input, Activities, Results, false>;

  /**
   * Runs the saga in the current workflow. `id` tells its runs apart in a loop or across continue-as-new.
   * `budget` takes the place of the saga's own, as when an event has brought one.
   */
  run(input: Input, options?: RunOptions): Promise<SagaResult<Results>>;
}

type UntypedStep = Pick<Step, 'run' | 'undo' | 'input'> & Partial<Step>;

function resolveStep(definition: Definition, defaults: Timing, name: string, options: UntypedStep): Step {
  const agent = typeof options.run === 'object' ? options.run : undefined;
  const step: Step = {
    ...options,
    ...(agent && { undo: agent.undoes ? `${agent.name}.undo` : null }),
    step: name,
    agent: agent?.name ?? options.agent ?? name,
    timeout: options.timeout ?? defaults.timeout ?? '30s',
    attempts: options.attempts ?? defaults.attempts ?? (agent ? 3 : 5),
    retryDelay: options.retryDelay ?? defaults.retryDelay ?? '1s',
  };
  const require = (holds: boolean, problem: string): void => {
    if (!holds) throw new TypeError(`Saga "${definition.name}", step "${name}": ${problem}`);
  };
  require(!definition.stages.flat().some((other) => other.step === name), 'the name is used twice');
  require(step.undo !== undefined, 'name its compensation in `undo`, or say `undo: null`');
  require(step.undo === null ||
    definition.noReturn === undefined, 'nothing is undone past the point of no return');
  require(Number.isInteger(step.attempts) && step.attempts > 0, '`attempts` must be a whole number above 0');
  require(msToNumber(step.timeout) > 0 && msToNumber(step.retryDelay) > 0, 'durations must be above 0');
  return step;
}

function builder(definition: Definition, defaults: Timing): unknown {
  const parallel = (steps: Record<string, UntypedStep>): unknown => {
    const stage = Object.entries(steps).map(([name, step]) => resolveStep(definition, defaults, name, step));
    return builder({ ...definition, stages: [...definition.stages, stage] }, defaults);
  };
  return {
    parallel,
    step: (name: string, step: UntypedStep) => parallel({ [name]: step }),
    pointOfNoReturn: () => builder({ noReturn: definition.stages.length, ...definition }, defaults),
    run: async (input: unknown, { id, budget = definition.budget }: RunOptions = {}) =>
      await new SagaRun({ ...definition, budget }, input, id).run(),
  };
}

/** Begins a saga's list of steps. The name is part of every idempotency key: keep it while sagas are open. */
export function saga<Input, Activities>(name: string, options: SagaOptions = {}): Saga<Input, Activities> {
  return builder({ name, deadline: options.deadline, budget: options.budget, stages: [] }, options) as Saga<
    Input,
    Activities
  >;
}
