import type { ClientOptions, WorkflowHandle, WorkflowStartOptions } from '@temporalio/client';
import type { WorkerOptions } from '@temporalio/worker';
import type { Limits } from '../core/exchange-record.js';
import type { Experiment } from '../core/experiment.js';
import type { Switches } from '../core/fault-settings.js';
import type { Effect, Events } from '../core/ledger.js';
import type { Script } from '../core/model-script.js';
import type { StandInSettings } from '../core/stand-in.js';
import type { Steps } from '../core/steps.js';
import type { EngineName } from '../core/trial.js';
import type { WebServer } from '../core/web-server.js';
import type { WorkerCommand } from '../core/worker-command.js';
import type { ActivityContext, Servers } from './contexts.js';
import type { EventPathOptions } from './event-path-options.js';

/** Whatever `setup` returns. It is handed to the suite's other functions. */
export interface World {
  /** Passed to `activities`, in another process: plain data only. */
  config?: unknown;
  /** Added to the suite's, for servers whose address is known only now. */
  proxies?: Record<string, string>;
  close?(): unknown;
}

/** How the workflow ended. The harness itself names a termination and a time-out. */
export type Ending = { result: unknown; error?: undefined } | { result?: undefined; error: Error };

/** `completed`, `compensated` and `needs-attention` are claims that `honest` checks. `failed` claims nothing. */
export const OUTCOMES = ['completed', 'compensated', 'needs-attention', 'failed'] as const;
export type Outcome = (typeof OUTCOMES)[number];

/**
 * The workflow's arguments. `trial` is unique, and is the workflow's id: make your own ids from it.
 * `shared` is as unique, but is the same for two sagas that run together.
 */
export type Args<W> = (trial: string, world: Servers & W, shared?: string) => unknown[] | Promise<unknown[]>;

export interface StartOptions<W = World> extends Pick<
  WorkflowStartOptions,
  | 'retry'
  | 'workflowIdReusePolicy'
  | 'workflowIdConflictPolicy'
  | 'workflowExecutionTimeout'
  | 'workflowRunTimeout'
  | 'workflowTaskTimeout'
> {
  /** Starts the workflow by signal-with-start, with the signal of this name. */
  signal?: string;
  signalArgs?(...given: Parameters<Args<W>>): ReturnType<Args<W>>;
}

export interface Input<W = World> {
  args: Args<W>;
  /** How it must end with no fault. */
  outcome?: Outcome;
  /** In place of the suite's. */
  deadLetters?: string[];
}

export interface Interaction<W> {
  trial: string;
  world: Servers & W;
  /** Waits until `check` is true. Only meanwhile, and afterwards, does the workflow's clock skip ahead. */
  until: (check: () => unknown) => Promise<void>;
  /** Waits until the workflow has nothing left to do but wait. */
  idle: () => Promise<void>;
}

export interface AtRest<W> {
  trial: string;
  world: Servers & W;
  outcome: string;
  effects: Effect[];
  /** As the inputs were given it. */
  shared: string;
  /** This saga, and any that ran together with it. */
  sagas: { trial: string; input: string; outcome: string; effects: Effect[] }[];
  /** The signals and updates that were sent to this saga, and whether Temporal told their senders that it had them. */
  messages: { name: string; accepted: boolean }[];
  /** The suite's changes that were made, each with the activities that first began after it. */
  changes: { name: string; before: string[] }[];
}

/** A module of activities will do: exports that are not functions are ignored. */
type Activities = object & { call?: never };

export interface Suite<W extends World = World> {
  /** The file of your workflows, relative to the suite's. Give this, or else `workerCommand`. */
  workflowsPath?: string | URL;
  /** Starts a worker in any language, in place of `workflowsPath` and the activities. */
  workerCommand?: WorkerCommand;
  /** The name of the workflow to start. */
  workflow: string;
  /** Your worker's own file, or several, relative to the suite's. Each is run as far as `Worker.create`, for what that is given. */
  workerFile?: string | string[];
  /** The command line's arguments for those files. */
  workerArgs?: string[];
  /** Runs the `workflowBundle` that the worker of `workerFile` is given, and does not bundle `workflowsPath`. */
  bundleFromWorker?: boolean;
  /** An object or a module of activities, or a function that returns one, once in each worker process. Give this, or `workerFile`, or both. */
  activities?: ((context: ActivityContext<W['config']>) => object | Promise<object>) | Activities;
  /** Activities that cannot run yet, each with the result to return in its place. A search with stubs never passes. */
  stubs?: Record<string, unknown>;
  /** Returns the workflow's arguments. Give this, or else `inputs`. */
  input?: Args<W>;
  /** Several inputs by name, each as `{ args, outcome, deadLetters }`. */
  inputs?: Record<string, Input<W>>;
  /** Pairs of inputs, by name, that run at the same time on the data that `shared` names. The only `input` is `default`. */
  together?: [string, string][];
  /** Changes that others may make while the saga runs, by name. The search makes each at each point. One returns `false` if there is nothing to change yet. */
  changes?: Record<string, (trial: string, world: Servers & W, shared: string) => unknown>;
  /** The options with which your own code starts the workflow. */
  start?: StartOptions<W>;
  /** What the workflow's result or error claims. Without it, that is inferred from which steps succeeded and were undone. */
  outcome?(ending: Ending): Outcome;
  /** Each step's activity and what undoes it, or `null` if nothing does. An activity that writes is judged even if it is not here. */
  steps?: Steps;
  /** Steps that use an earlier one up, which then needs no undoing, as in `{ capture: 'hold' }`. */
  usesUp?: Record<string, string | string[]>;
  /** Once this step has had its effect, the saga has to go forward. */
  pointOfNoReturn?: string;
  /** A workflow that has no compensations may not fail and leave a step in effect, unless that is `harmless`. */
  allOrNothing?: boolean;
  /** Steps or calls that may be missing when the saga completes and, if nothing undoes them, may stay when it is undone. */
  harmless?: string[];
  /** The calls or activities that do no harm when repeated, such as `POST /quotes` or `insert audit_log`. */
  idempotent?: string[];
  /** Steps that can say no without having an effect, as by returning `{ approved: false }`. */
  declines?: string[];
  /** Activities that change nothing. */
  reads?: string[];
  /** Sends the signals and updates that the workflow waits for. */
  interact?(workflow: WorkflowHandle, interaction: Interaction<W>): Promise<unknown>;
  /** The workflow stays open, and is judged once it only waits for a message, or has passed that many timers. */
  entity?: boolean | { timers: number };
  /** The options that your own worker has. */
  worker?: Pick<WorkerOptions, 'dataConverter' | 'interceptors' | 'bundlerOptions' | 'sinks'> & {
    plugins?: object[];
  };
  /** Your client's `interceptors`. */
  client?: Pick<ClientOptions, 'interceptors'>;

  /** Starts Postgres, and sets `DATABASE_URL` for the worker and the web servers. */
  postgres?: boolean;
  /** Starts MySQL, and sets `MYSQL_URL` likewise. With no Postgres, that is `DATABASE_URL` too. */
  mysql?: boolean;
  /** Your SQLite files, relative to the suite's. Your code gets a copy of each, at the same path and in `SQLITE_PATH`. */
  sqlite?: string | string[];
  /** The JSON files that your code keeps its data in. Likewise, with `JSON_PATH`. */
  json?: string | string[];
  /** SQL files to run first on Postgres, or else on MySQL, or else on the first SQLite file, as globs relative to the suite's file. */
  migrations?: string | string[];
  /** Shell commands that fill the database after that, such as an ORM's migrations. They can reach only the suite's servers. */
  prepare?: string | string[];
  /** SQL files that add rows, after `migrations` and `prepare`. One that lacks its table waits until the worker has started. */
  seeds?: string | string[];
  /** Starts RabbitMQ, and sets `AMQP_URL` likewise. */
  rabbitmq?: boolean;
  /** Starts Kafka, and sets `KAFKA_BROKERS` likewise. */
  kafka?: boolean;
  /** Starts a Kinesis emulator with these streams, each with its number of shards, and sets `AWS_ENDPOINT_URL_KINESIS` and made-up credentials. */
  kinesis?: Record<string, number>;
  /** Starts Redis, and sets `REDIS_URL` likewise. */
  redis?: boolean;
  /** Whether each trial starts from the stores' first data. By default it does if an input does not depend on `trial`. */
  freshData?: boolean;
  /** Further environment variables for the worker and the web servers. `${DATABASE_URL}` stands for one that the harness sets. */
  env?: Record<string, string>;
  /** A service to start, or a list of them to start in order. */
  webServer?: WebServer | WebServer[];
  /** Real services that the suite's processes may reach: a host, or `localhost:PORT`. */
  hosts?: string[];
  /** What plays each hosted API, by its host: a mock's URL, a HAR recording, an OpenAPI document, or `true` for a plain success. */
  standIns?: StandInSettings;
  /** Other TCP dependencies to fault, as `host:port` by a name of your choice. */
  proxies?: Record<string, string>;
  /** Sends HTTP calls through the interceptor, for its faults and for `budget` and `valid-input`. */
  intercept?: boolean;
  /** What one trial may spend. */
  budget?: Limits;
  /** What a model that a stand-in plays is to say. By default it calls each tool that it is offered, and then answers. */
  model?: Script;
  /** The activities that run any of an agent's tools, each with the argument that names it, such as `0.name`. The suite then names the tools. */
  tools?: Record<string, string>;
  /** Runs once, in the harness's process, after the web servers have started. */
  setup?(servers: Servers): W | Promise<W>;

  /** A trial's rows in the services' ledgers, oldest first. Without it, the harness goes by the writes that it sees. */
  effects?(trial: string, world: Servers & W): Promise<Effect[]> | Effect[];
  /** A trial's events, at one consumer or at each of several. */
  events?(trial: string, world: Servers & W): Promise<Events | Events[]> | Events | Events[];
  /** Events that are meant to become dead letters with no fault. `*` stands for any text. */
  deadLetters?: string[];
  /** Sends a trial's dead letters again, as an operator would. */
  redrive?(trial: string, world: Servers & W): unknown;
  /** Puts the events' way from the outbox to the consumer under faults. */
  eventPath?: EventPathOptions<W['config']>;
  /** Further rules, by name. One fails by returning a message, or by throwing an `AssertionError`. */
  invariants?: Record<string, (atRest: AtRest<W>) => string | void | Promise<string | void>>;
  /** The steps that the saga names, if it is parked for an operator. */
  parked?(trial: string, world: Servers & W): Promise<string[] | undefined>;
  /** Whether work that outlives the workflow, such as a reconciler's, is done. */
  atRest?(trial: string, world: Servers & W): Promise<boolean>;

  /** `simulated` searches in virtual time, and has Temporal confirm what it finds. @default 'temporal' */
  engine?: EngineName;
  /** Turns fault kinds off, or those on that are off by default. A fault of a service can name where it applies. */
  faults?: Switches;
  /** Likewise for the built-in invariants. */
  checks?: Record<string, boolean>;
  /** How long a saga may show no sign of life before it counts as stuck. @default 60000 */
  patienceMs?: number;

  /** For `saga-chaos experiment`, by name. */
  experiments?: Record<string, Experiment>;
  /** The age of the outbox's oldest waiting event, to show while an experiment runs. */
  outboxLagMs?(world: Servers & W): Promise<number>;
}

export function defineSuite<W extends World = World>(suite: Suite<W>): Suite<W> {
  return suite;
}
