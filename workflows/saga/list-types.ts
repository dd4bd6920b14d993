import type { Approval } from './approvals.js';
import type { SagaSteps } from './function-types.js';
import type {
  ActivityOptions,
  ApprovalOptions,
  DelegateOptions,
  InputOf,
  ItemOptions,
  ResultOf,
  RunnableSaga,
} from './options.js';

export interface StepOptions<
  Input,
  Activities,
  Results,
  Run extends keyof Activities,
  Reversible,
> extends ActivityOptions<Activities, Run, Reversible> {
  input: (input: Input, results: Results) => InputOf<Activities[Run]>;
}

interface Skippable<Input, Results, Id, Wanted> {
  /** The step is taken only if this returns true. Otherwise its result is `undefined`. */
  when?: (input: Input, results: Results) => Wanted;
  /** For a step that is added while sagas are open: an id for Temporal's `patched()`. Those past its place skip it. */
  patch?: Id;
}

/** Both parameters are `never` unless the step has their option. */
type Skipped<Id, Wanted> = [Id | Wanted] extends [never] ? never : undefined;

type Each<Input, Results, Item, Task> = ItemOptions<NoInfer<Item>> & {
  items: (input: Input, results: Results) => readonly Item[];
  input: (item: NoInfer<Item>, input: Input, results: Results) => NoInfer<Task>;
};

type StepResult<Activities, Run> = Run extends keyof Activities
  ? ResultOf<Activities[Run]>
  : Run extends { perform: infer Perform }
    ? ResultOf<Perform>
    : Run extends { run: infer Child }
      ? Extract<ResultOf<Child>, { results: unknown }>['results']
      : never;

type AnyStep<Input, Activities, Results, Reversible> = (
  | { [Run in keyof Activities]: StepOptions<Input, Activities, Results, Run, Reversible> }[keyof Activities]
  | (DelegateOptions<never, unknown> & { input: (input: Input, results: Results) => unknown })
) &
  Skippable<Input, Results, string, boolean>;

export interface Saga<Input, Activities, Results = object, Reversible = true> extends RunnableSaga<
  Input,
  Results,
  Reversible
> {
  step<
    Name extends string,
    Run extends keyof Activities,
    Id extends string = never,
    Wanted extends boolean = never,
  >(
    name: Name,
    step: StepOptions<Input, Activities, Results, Run, Reversible> & Skippable<Input, Results, Id, Wanted>,
  ): Saga<
    Input,
    Activities,
    Results & Record<Name, ResultOf<Activities[Run]> | Skipped<Id, Wanted>>,
    Reversible
  >;

  /** An agent or a child saga that takes this saga's input as it is. */
  step<Name extends string, Result, Id extends string = never, Wanted extends boolean = never>(
    name: Name,
    step: DelegateOptions<Input, Result> & { input?: undefined } & Skippable<Input, Results, Id, Wanted>,
  ): Saga<Input, Activities, Results & Record<Name, Result | Skipped<Id, Wanted>>, Reversible>;

  step<Name extends string, Task, Result, Id extends string = never, Wanted extends boolean = never>(
    name: Name,
    step: DelegateOptions<Task, Result> & {
      input: (input: Input, results: Results) => NoInfer<Task>;
    } & Skippable<Input, Results, Id, Wanted>,
  ): Saga<Input, Activities, Results & Record<Name, Result | Skipped<Id, Wanted>>, Reversible>;

  /** Steps that run side by side, and are undone side by side. */
  parallel<Steps extends Record<string, AnyStep<Input, Activities, Results, Reversible>>>(
    steps: Steps,
  ): Saga<
    Input,
    Activities,
    Results & {
      [Name in keyof Steps]:
        | StepResult<Activities, Steps[Name]['run']>
        | (Steps[Name] extends { patch: string } | { when: unknown } ? undefined : never);
    },
    Reversible
  >;

  /** Takes a step for each item. The results are in the items' order. */
  each<
    Name extends string,
    Item,
    Run extends keyof Activities,
    Id extends string = never,
    Wanted extends boolean = never,
  >(
    name: Name,
    step: ActivityOptions<Activities, Run, Reversible> &
      Each<Input, Results, Item, InputOf<Activities[Run]>> &
      Skippable<Input, Results, Id, Wanted>,
  ): Saga<
    Input,
    Activities,
    Results & Record<Name, ResultOf<Activities[Run]>[] | Skipped<Id, Wanted>>,
    Reversible
  >;

  each<Name extends string, Item, Task, Result, Id extends string = never, Wanted extends boolean = never>(
    name: Name,
    step: DelegateOptions<Task, Result> &
      Each<Input, Results, Item, Task> &
      Skippable<Input, Results, Id, Wanted>,
  ): Saga<Input, Activities, Results & Record<Name, Result[] | Skipped<Id, Wanted>>, Reversible>;

  /** Waits for a yes, by `approvalSignal` or `approvalUpdate`. A no, or no answer, turns the saga back. */
  approval<Name extends string, Id extends string = never, Wanted extends boolean = never>(
    name: Name,
    options: ApprovalOptions & Skippable<Input, Results, Id, Wanted>,
  ): Saga<Input, Activities, Results & Record<Name, Approval | Skipped<Id, Wanted>>, Reversible>;

  /** Once the steps so far are done, nothing is undone: later steps retry until they succeed. */
  pointOfNoReturn(): Saga<Input, Activities, Results, false>;

  /** In place of a list: a function that takes its steps with `if`, `for` and `await`. What it returns is `results`. */
  define<Result>(
    body: (steps: SagaSteps<Activities>, input: Input) => Promise<Result>,
  ): RunnableSaga<Input, Result>;
}
