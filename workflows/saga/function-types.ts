import type { Approval } from './approvals.js';
import type {
  ActivityOptions,
  ApprovalOptions,
  DelegateOptions,
  InputOf,
  ItemOptions,
  ResultOf,
} from './options.js';

type Each<Item, Task> = ItemOptions<NoInfer<Item>> & {
  items: readonly Item[];
  input: (item: NoInfer<Item>) => NoInfer<Task>;
};

/** What a saga's function takes its steps with. Each needs a name of its own, and throws `StepError` if it fails. */
export interface SagaSteps<Activities> {
  step<Run extends keyof Activities>(
    name: string,
    step: ActivityOptions<Activities, Run> & { input: InputOf<Activities[Run]> },
  ): Promise<ResultOf<Activities[Run]>>;
  step<Task, Result>(
    name: string,
    step: DelegateOptions<Task, Result> & { input: NoInfer<Task> },
  ): Promise<Result>;

  /** Takes a step for each item. The results are in the items' order. */
  each<Item, Run extends keyof Activities>(
    name: string,
    step: ActivityOptions<Activities, Run> & Each<Item, InputOf<Activities[Run]>>,
  ): Promise<ResultOf<Activities[Run]>[]>;
  each<Item, Task, Result>(
    name: string,
    step: DelegateOptions<Task, Result> & Each<Item, Task>,
  ): Promise<Result[]>;

  /** Waits for a yes, by `approvalSignal` or `approvalUpdate`. */
  approval(name: string, options: ApprovalOptions): Promise<Approval>;

  /** Once this has resolved, nothing is undone: later steps retry until they succeed. */
  pointOfNoReturn(): Promise<void>;
}
