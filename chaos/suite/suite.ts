import type { Client } from '@temporalio/client';
import type { Effect, Events, Steps } from '../journal.js';

export interface Servers {
  /** A client of the run's Temporal server and namespace. */
  client: Client;
  /** An empty database of this suite's own. Set if the suite says `postgres: true`. */
  databaseUrl: string;
}

/** Whatever `setup` returns. It is handed to the suite's other functions. */
export interface World {
  /** Passed to `activities`, in another process: plain data only. */
  config?: unknown;
  close?(): unknown;
}

/** How the workflow ended. The harness itself names a termination and a time-out. */
export type Ending = { result: unknown; error?: undefined } | { result?: undefined; error: Error };

/** `completed`, `compensated` and `needs-attention` are claims that `honest` checks. `failed` claims nothing. */
export type Outcome = 'completed' | 'compensated' | 'needs-attention' | 'failed';

export interface Input {
  /** The workflow's arguments. `trial` is unique, and is the workflow's id: make ids from it, so that trials share no data. */
  args(trial: string): unknown[] | Promise<unknown[]>;
  /** How it must end with no fault. */
  outcome?: Outcome;
}

export interface Suite<W extends World = World> {
  /** Relative to the suite's file. */
  workflowsPath: string | URL;
  workflow: string;
  /** Loaded in each worker process. */
  activities:
    | Record<string, (...args: never[]) => unknown>
    | ((context: { databaseUrl: string; config: W['config'] }) => object | Promise<object>);
  /** Each step's activity and the activity that undoes it, or `null` if none does. */
  steps: Steps;
  inputs: Record<string, Input>;
  outcome(ending: Ending): Outcome;

  postgres?: boolean;
  /** Runs once, in the harness's process, before any trial. */
  setup?(servers: Servers): W | Promise<W>;
  /** A trial's rows in the services' ledgers, oldest first. */
  effects(trial: string, world: Servers & W): Promise<Effect[]> | Effect[];
  events?(trial: string, world: Servers & W): Promise<Events> | Events;
  /** The steps that the saga names, if it is parked for an operator. */
  parked?(trial: string, world: Servers & W): Promise<string[] | undefined>;
  /** Whether work that outlives the workflow, such as a reconciler's, is done. */
  atRest?(trial: string, world: Servers & W): Promise<boolean>;

  /** Turns fault kinds off, or those on that are off by default. */
  faults?: Record<string, boolean>;
  /** Likewise for invariants. */
  checks?: Record<string, boolean>;
  /** How long a saga may show no sign of life before it counts as stuck. @default 60000 */
  patienceMs?: number;
}

export function defineSuite<W extends World = World>(suite: Suite<W>): Suite<W> {
  return suite;
}
