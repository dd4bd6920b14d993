import { msToNumber, type Duration } from '@temporalio/common';
import { z } from 'zod';
import type { Limits } from '../core/exchange-record.js';
import { ENGINES } from '../core/trial.js';
import type { WebServer } from '../core/web-server.js';
import type { WorkerCommand } from '../core/worker-command.js';
import { brokersOf } from './brokers.js';
import { closed } from './closed.js';
import { experimentSchema, type LoadKinds } from './experiment-schema.js';
import { faultsSchema } from './faults-schema.js';
import { standInsSchema } from './stand-ins-schema.js';
import { OUTCOMES, type StartOptions, type Suite } from './suite.js';
import type { EventPathOptions } from './event-path-options.js';

const func = z.custom((value) => typeof value === 'function', 'Expected a function');
const notEmpty = [(record: object) => Object.keys(record).length > 0, 'Expected at least one'] as const;

function optionalKeys(names: string[], value: z.ZodType): z.ZodType {
  return closed(Object.fromEntries(names.map((name) => [name, value.optional()]))).optional();
}

export const proxiesSchema = z.record(z.string(), z.string().regex(/^[^/\s]+:\d+$/, 'Expected host:port'));

const webServer = closed({
  command: z.string(),
  url: z.url({ protocol: /^https?$/ }).optional(),
  port: z.int().min(1).max(65535).optional(),
  urlVariable: z.string().optional(),
  cwd: z.string().optional(),
  env: z.record(z.string(), z.string()).optional(),
  timeout: z.number().positive().optional(),
  reuseExistingServer: z.boolean().optional(),
} satisfies Record<keyof WebServer, z.ZodType>).refine(
  ({ url, port, urlVariable }) => url ?? port ?? urlVariable,
  'Give url, port or urlVariable, or nothing can find this server',
);

const workerCommand = closed({
  command: z.string().regex(/\S/, 'Expected a command'),
  taskQueue: z.string().min(1),
  cwd: z.string().optional(),
  env: z.record(z.string(), z.string()).optional(),
  timeout: z.number().positive().optional(),
  processes: z.int().min(1).max(32).optional(),
  temporalPort: z.int().min(1).max(65535).optional(),
} satisfies Record<keyof WorkerCommand, z.ZodType>);

const eventPath = closed({
  relay: func.optional(),
  relays: z.int().min(1).max(8).optional(),
  consumer: func,
  invalidData: func.optional(),
} satisfies Record<keyof EventPathOptions<unknown>, z.ZodType>);

const names = z.array(z.string()).optional();
const oneOrMore = z.union([z.string(), z.array(z.string()).min(1)]).optional();
const path = z.string().regex(/^(?!:memory:$|(file|sqlite\w*):)./, "Expected a file's path");
const several = z.array(z.string()).min(1);
const undo = z.union(
  [z.string(), several, closed({ anyOf: several }), z.null()],
  "Expected an activity's name, a list of them, { anyOf: [...] } or null",
);
const input = closed({ args: func, deadLetters: names, outcome: z.enum(OUTCOMES).optional() });

const duration = z
  .custom((value) => {
    try {
      return msToNumber(value as Duration) > 0;
    } catch {
      return false;
    }
  }, "Expected a duration, such as '10m' or 600000")
  .optional();

const start = closed({
  retry: closed({
    maximumAttempts: z.number().min(1).optional(),
    initialInterval: duration,
    maximumInterval: duration,
    backoffCoefficient: z.number().min(1).optional(),
    nonRetryableErrorTypes: names,
  }).optional(),
  workflowIdReusePolicy: z
    .enum(['ALLOW_DUPLICATE', 'ALLOW_DUPLICATE_FAILED_ONLY', 'REJECT_DUPLICATE', 'TERMINATE_IF_RUNNING'])
    .optional(),
  workflowIdConflictPolicy: z.enum(['FAIL', 'USE_EXISTING', 'TERMINATE_EXISTING']).optional(),
  workflowExecutionTimeout: duration,
  workflowRunTimeout: duration,
  workflowTaskTimeout: duration,
  signal: z.string().min(1).optional(),
  signalArgs: func.optional(),
} satisfies Record<keyof StartOptions, z.ZodType>)
  .refine(({ signal, signalArgs }) => signal ?? !signalArgs, 'signalArgs needs signal')
  .refine(
    ({ signal, workflowIdConflictPolicy }) => !signal || workflowIdConflictPolicy !== 'FAIL',
    'Temporal does not take the conflict policy FAIL with a signal',
  );

export const hasFiles = (suite: Partial<Record<'sqlite' | 'json', unknown>>): boolean =>
  Boolean(suite.sqlite ?? suite.json);

export const hasStore = (
  suite: Partial<Record<'postgres' | 'mysql' | 'sqlite' | 'json' | 'redis', unknown>>,
): boolean => hasFiles(suite) || [suite.postgres, suite.mysql, suite.redis].some(Boolean);

/** What a suite may name. */
export interface Catalogue {
  faults: string[];
  /** The kinds for which a suite can say where they apply. */
  placed: string[];
  invariants: string[];
  loadKinds: LoadKinds;
}

export const suiteSchema = ({ faults, placed, invariants: builtIn, loadKinds }: Catalogue): z.ZodType =>
  closed({
    workflowsPath: z.union([z.string(), z.instanceof(URL)]).optional(),
    workerCommand: workerCommand.optional(),
    workflow: z.string(),
    workerFile: oneOrMore,
    workerArgs: names,
    bundleFromWorker: z.boolean().optional(),
    stubs: z.record(z.string(), z.unknown()).optional(),
    activities: z
      .custom((value) => Object(value) === value, 'Expected an object, or a function that returns one')
      .optional(),
    input: func.optional(),
    inputs: z
      .record(z.string(), input)
      .refine(...notEmpty)
      .optional(),
    together: z.array(z.tuple([z.string(), z.string()], 'Expected the names of two inputs')).optional(),
    changes: z.record(z.string().min(1), func).optional(),
    start: start.optional(),
    outcome: func.optional(),
    steps: z.record(z.string(), undo).optional(),
    usesUp: z.record(z.string(), oneOrMore.unwrap()).optional(),
    pointOfNoReturn: z.string().optional(),
    allOrNothing: z.boolean().optional(),
    declines: names,
    harmless: names,
    idempotent: names,
    reads: names,
    interact: func.optional(),
    entity: z
      .union([z.boolean(), closed({ timers: z.int().min(0).max(100) })], 'Expected true, or { timers: 2 }')
      .optional(),
    worker: optionalKeys(
      ['dataConverter', 'interceptors', 'bundlerOptions', 'sinks', 'plugins'],
      z.unknown(),
    ),
    client: optionalKeys(['interceptors'], z.unknown()),
    postgres: z.boolean().optional(),
    mysql: z.boolean().optional(),
    sqlite: z.union([path, z.array(path).min(1)]).optional(),
    json: z.union([path, z.array(path).min(1)]).optional(),
    migrations: oneOrMore,
    prepare: oneOrMore,
    seeds: oneOrMore,
    env: z.record(z.string(), z.string()).optional(),
    rabbitmq: z.boolean().optional(),
    kafka: z.boolean().optional(),
    kinesis: z
      .record(
        z.string().regex(/^[\w.-]{1,128}$/),
        z.int().min(1).max(32),
        "Expected each stream's name and shards, such as { events: 2 }",
      )
      .optional(),
    redis: z.boolean().optional(),
    freshData: z.boolean().optional(),
    webServer: z.preprocess((given) => [given ?? []].flat(), z.array(webServer)).optional(),
    hosts: z.array(z.string().regex(/^[^/\s]+$/, 'Expected a host name, not a URL')).optional(),
    standIns: standInsSchema.optional(),
    proxies: proxiesSchema.optional(),
    intercept: z.boolean().optional(),
    budget: optionalKeys(
      ['calls', 'tokens', 'hops', 'bytes', 'tries', 'callMs', 'modelMs'],
      z.int().positive(),
    ),
    model: func.optional(),
    tools: z
      .record(
        z.string(),
        z.string().regex(/^\d+(\..+)?$/, "Expected an argument's place, such as '0' or '0.name'"),
      )
      .optional(),
    setup: func.optional(),
    effects: func.optional(),
    events: func.optional(),
    deadLetters: names,
    redrive: func.optional(),
    eventPath: eventPath.optional(),
    invariants: z
      .record(z.string(), func)
      .refine((own) => builtIn.every((name) => !(name in own)), 'A built-in invariant has one of these names')
      .optional(),
    parked: func.optional(),
    atRest: func.optional(),
    faults: faultsSchema(faults, placed),
    checks: optionalKeys(builtIn, z.boolean()),
    experiments: z.record(z.string(), experimentSchema(loadKinds)).optional(),
    outboxLagMs: func.optional(),
    engine: z.enum(ENGINES).optional(),
    patienceMs: z.number().positive().optional(),
  } satisfies Record<keyof Suite, z.ZodType>)
    .refine(
      (suite) => (suite.input === undefined) !== (suite.inputs === undefined),
      'Give either input or inputs',
    )
    .refine(
      (suite) => suite.events ?? !suite.eventPath,
      'eventPath needs events, or its faults could not be judged',
    )
    .refine((suite) => suite.workflowsPath ?? suite.workerCommand, 'Give workflowsPath or workerCommand')
    .refine(
      (suite) => suite.activities ?? suite.workerFile ?? suite.stubs ?? suite.workerCommand,
      'Give activities or workerFile',
    )
    .refine(
      (suite) =>
        !suite.workerCommand || !(suite.workflowsPath ?? suite.activities ?? suite.workerFile ?? suite.stubs),
      'workerCommand takes the place of workflowsPath, activities, workerFile and stubs',
    )
    .refine(
      (suite) =>
        !suite.workerCommand || Object.keys(suite.worker ?? {}).every((key) => key === 'dataConverter'),
      "With workerCommand, worker takes only dataConverter, for the harness's own client",
    )
    .refine((suite) => suite.workerFile ?? !suite.bundleFromWorker, 'bundleFromWorker needs workerFile')
    .refine((suite) => !suite.stubs || !suite.experiments, 'An experiment on stubs would measure nothing')
    .refine((suite) => brokersOf(suite).length < 2, 'Give only one of rabbitmq, kafka and kinesis')
    .refine(
      (suite) => suite.postgres || suite.mysql || suite.sqlite || !(suite.migrations ?? suite.seeds),
      'migrations and seeds need postgres, mysql or sqlite',
    )
    .refine((suite) => hasStore(suite) || !suite.freshData, 'freshData needs a store, such as postgres: true')
    .refine(
      (suite) => !hasFiles(suite) || suite.freshData !== false,
      'With sqlite or json, freshData cannot be turned off',
    )
    .refine((suite) => suite.intercept || !suite.budget, 'budget needs intercept: true, which measures it')
    .refine(
      (suite) => suite.events ?? !(suite.budget as Limits | undefined)?.hops,
      'budget.hops needs events, which counts them',
    );
