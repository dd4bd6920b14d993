// An input that names seeded rows would have its first trial use them up, and the others disturb each other.
import pLimit from 'p-limit';
import type { Journal } from '../../core/journal.js';
import type { PutBack } from '../../core/put-back.js';
import { RunningSuite } from '../../suite/running-suite.js';
import { hasFiles } from '../../suite/suite-schema.js';
import type { Input, World } from '../../suite/suite.js';
import type { Servers } from '../../suite/contexts.js';
import type { SagaObserver, TrialWorker } from '../engine.js';
import { DataSet, type Restartable } from './data-set.js';
import { isFixed, type SuiteOnStores } from './fixed-input.js';
import type { StoreWatch } from './store-watch.js';
import { WorkerMemory } from './worker-memory.js';

/** Stores that only one worker uses, with the data that the suite's own had before any worker started. */
export interface Copy {
  stores: StoreWatch;
  world: Servers & World;
  save(this: void): Promise<PutBack | undefined>;
}

export interface FreshDataOptions extends Pick<Copy, 'save'> {
  /** Why `copy` cannot be called, if it cannot. */
  uncopied?: string;
  copy(): Promise<Copy>;
}

export type StartedSaga = Pick<SagaObserver, 'attempts' | 'busy'> & { id: string };

/** What the SDKs call a child workflow that is given no id. */
const MADE_UP_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}(_\d+)?$/;

/** Has each trial start from the same data, if the suite needs that. */
export class FreshData {
  /** Why the suite needs it. */
  private reason?: string;
  private refused = false;
  private whyInTurn?: string;
  private readonly own: DataSet;
  private readonly copies = new WeakMap<Restartable, Copy & { data: DataSet }>();
  private readonly examined = new WeakSet<Input['args']>();
  private readonly workflows = new Set<string>();
  private readonly memory = new WorkerMemory();
  private readonly learning = pLimit(1);
  private readonly turn = pLimit(1);

  constructor(private readonly options: FreshDataOptions) {
    this.own = new DataSet(options.save);
    this.whyInTurn = options.uncopied;
  }

  get applies(): boolean {
    return this.reason !== undefined && !this.refused;
  }

  /** One trial runs at a time. */
  get inTurn(): boolean {
    return this.applies && this.whyInTurn !== undefined;
  }

  /** Each trial is to have a worker to itself, and each new worker a copy of the stores. */
  get onCopies(): boolean {
    return this.applies && !this.inTurn;
  }

  /** For the summary. */
  get notes(): string[] {
    if (!this.reason) return [];
    if (this.refused)
      return [
        `Trials may have disturbed each other: ${this.reason}, and only a superuser can put the data of --postgres back.`,
      ];
    const turns = this.whyInTurn ? ` Trials took turns, as ${this.whyInTurn}.` : '';
    const restarts = this.memory.keepsData ? ' Each had a new worker, as that keeps data in memory.' : '';
    return [`Each trial started from the same data, as ${this.reason}.${turns}${restarts}`];
  }

  /** Finds out whether it applies. It is asked before each trial, since `init` tries one input after another. */
  learn(context: SuiteOnStores): Promise<void> {
    const { definition, loaded } = context.suite;
    return this.learning(async () => {
      if (this.reason) return;
      // Before any input is made, as that may write.
      this.refused = !(await this.own.save());
      if (definition.freshData) this.reason = 'the suite says freshData';
      // Its changes are told apart only by when they come.
      if (hasFiles(definition)) this.reason = `the suite has ${definition.sqlite ? 'SQLite' : 'a JSON file'}`;
      for (const [name, { args }] of Object.entries(loaded.inputs)) {
        if (this.reason || this.examined.has(args)) continue;
        this.examined.add(args);
        const input = definition.inputs ? `the input "${name}"` : 'the input';
        if (await isFixed(context, name)) this.reason = `${input} does not depend on \`trial\``;
      }
    });
  }

  /** `create` is to make a worker that uses the stores of that world. */
  async withCopy<Worker extends Restartable>(create: (world: Copy['world']) => Worker): Promise<Worker> {
    const copy = await this.options.copy();
    const worker = create(copy.world);
    this.copies.set(worker, { ...copy, data: new DataSet(copy.save) });
    return worker;
  }

  /** Runs a trial on its worker's stores, once they are free and have their data back. It adds its sagas to the list. */
  use<Context extends SuiteOnStores, T extends { journal: Journal }>(
    context: Context,
    worker: TrialWorker & { process?: Restartable },
    work: (context: Context, sagas: StartedSaga[]) => Promise<T>,
  ): Promise<T> {
    // A simulated worker only stands for a process.
    const process = worker.process ?? worker;
    const copy = this.copies.get(process);
    const data = copy?.data ?? this.own;
    const own = copy && { stores: copy.stores, suite: new RunningSuite(context.suite.loaded, copy.world) };
    const once = (restart: boolean): Promise<T> =>
      data.use(process, restart, async () => {
        const sagas: StartedSaga[] = [];
        data.unsettled = true;
        const result = await work({ ...context, ...own }, sagas);
        data.unsettled = sagas.some(({ busy }) => busy);
        for (const saga of sagas) this.noteWorkflows(saga);
        return result;
      });
    const run = (): Promise<T> => this.memory.run(once);
    return this.inTurn ? this.turn(run) : run();
  }

  /** Temporal is not copied, so two trials must not start a workflow with the same id at once. */
  private noteWorkflows({ id, attempts }: StartedSaga): void {
    for (const workflow of new Set(attempts.map(({ info }) => info.workflowId))) {
      if (workflow.includes(id)) continue;
      if (this.workflows.has(workflow) || !MADE_UP_ID.test(workflow))
        this.whyInTurn ??= "the id of a child workflow does not have the trial's in it";
      this.workflows.add(workflow);
    }
  }
}
