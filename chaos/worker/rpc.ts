// What a worker process and the harness say to each other. The worker knows nothing of plans: it reports
// each attempt and call, and waits. So a trial's state outlives a killed worker, and has one order of events.
import type { Payload } from '@temporalio/common';
import type { AttemptInfo, Directive, Traffic } from '../core/attempt.js';
import type { AttemptResult, RunFacts } from '../core/observation.js';
import type { RunChange } from '../core/trial-memo.js';
import type { Address } from '../network/address.js';
import type { StandInRoutes } from '../network/stand-in-name.js';
import type { Trace } from '../network/trace.js';
import type { SeenStream } from '../protocols/http/http2.js';
import type { Call } from '../protocols/protocol.js';
import type { PROTOCOLS } from '../protocols/protocols.js';
import type { TemporalServer } from '../servers/temporal.js';
import type { ActivityContext } from '../suite/contexts.js';

export interface WorkerSetup {
  suiteFile: string;
  workerFiles: string[];
  workerArgs?: string[];
  bundleFile: string;
  temporal: TemporalServer;
  taskQueue: string;
  moreQueues?: string[];
  /** It keeps the versioning options of the project's worker, which a proxy has to take out. */
  versioned?: boolean;
  /** It runs one trial at a time, and may be killed. */
  alone?: boolean;
  /** It takes its tasks from the simulator, and gives this as its task queue's name. */
  simulatedAs?: string;
  context: Omit<ActivityContext<unknown>, 'temporal'>;
  env: Record<string, string>;
  hosts: string[];
  standIns: StandInRoutes;
  proxies: Record<string, string>;
}

export type SimulatedTask = 'activation' | 'activity';
export type SimulatedReport = SimulatedTask | 'heartbeat';

export interface Ran extends RunFacts {
  result: AttemptResult;
  runs: number;
  poolWasFull?: boolean;
  /** The declared proxies that bytes were sent to. */
  proxies: string[];
  /** A host that it was refused a connection to. */
  refusedHost?: string;
  /** One that was refused while it ran, perhaps to other code. */
  refusedBeside?: string;
}

/** Identifies an attempt in later messages. */
export interface AttemptRef {
  trial: string;
  id: number;
}

export interface Relay {
  port: number;
  token: string;
}

export interface CallInfo extends Call {
  protocol: keyof typeof PROTOCOLS;
  /** Where a new connection would go. */
  target?: Address;
  /** It is HTTPS. */
  secure?: boolean;
  /** Where its worker connects to the service with the caller's own TLS settings. */
  relay?: Relay;
  /** The interceptor cannot carry it: it becomes another protocol, or its client has its own way to the service. */
  opaque?: 'upgrade' | 'tunnel';
  /** The idempotency key in its headers or its query, or `null` if they have none. */
  key?: string | null;
  /** The link of a connection that is already open. */
  link?: number;
  pooled?: boolean;
}

export interface CallOrders {
  id: number;
  /** Trace this call's connection, as a fault is about to hit it. */
  faulted?: boolean;
  dial?: Address;
  /** The interceptor is at the far end, and TLS starts beyond it. */
  plain?: boolean;
  /** The service's certificate need not be one that the caller accepts. */
  trusted?: boolean;
  /** On HTTP/2: report the request and the reply at the call's end. */
  read?: boolean;
  /** On gRPC: send nothing, and give the caller the equivalent of this HTTP status. */
  refusal?: number;
}

export interface HeldResource {
  activity: string;
  what: string;
  starved?: boolean;
}

export interface AttemptOrders {
  ref: AttemptRef;
  directive?: Directive;
  /** In place of the heartbeat details that the engine gave it. */
  resumeFrom?: { details?: Payload };
}

export interface RunRef {
  trial?: string;
  workflowId: string;
  workflowType: string;
}

/** What a worker tells the trial that an attempt belongs to. */
export interface TrialSide {
  /** `null` for an activity that belongs to no trial under way. */
  attemptStarted(info: AttemptInfo): Promise<AttemptOrders | null>;
  attemptRan(ref: AttemptRef, ran: Ran): Promise<Directive | undefined>;
  /** `retryMs`: the back-off that the activity named for itself. */
  attemptEnded(ref: AttemptRef, result: AttemptResult, error?: string, retryMs?: number): Promise<void>;
  callStarted(ref: AttemptRef, call: CallInfo): Promise<CallOrders | undefined>;
  /** Resolves once the fault is armed. */
  callConnected(ref: AttemptRef, call: number): Promise<void>;
  /** Resolves to `true` if the caller is to leave the closing of the connection to the service. */
  callEnded(ref: AttemptRef, call: number, error?: string, applied?: boolean, seen?: SeenStream): boolean;
  callTraced(ref: AttemptRef, call: number, trace: Trace): void;
  /** One of an attempt's first heartbeats with details. `began`: the details that the attempt was given. */
  heartbeat(ref: AttemptRef, details: Payload, began?: Payload): void;
  runChanged(run: RunRef, change: RunChange): void;
}

export interface HarnessSide extends TrialSide {
  openLink(target: Address, proxy?: string): Promise<{ id: number; address: Address }>;
  closeLink(id: number): Promise<void>;
  leaked(ref: AttemptRef, holding: HeldResource): void;
  /** Resolves when the server knows them. Each has the name of its type. */
  searchAttributes(types: Record<string, string>): Promise<void>;
  refused(host: string): void;
  /** An activity has used a connection on which no call can be told. */
  unfaulted(address: string): void;
  /** The value of a header, to be kept out of the run's folder. */
  secret(value: string): void;
  /** Its variables, once the suite's code has loaded any of its own. */
  environment(variables: Record<string, string | undefined>): void;
  /** An attempt of a simulated trial has called Temporal. */
  usedTemporal(ref: AttemptRef): void;
  taskReport(kind: SimulatedReport, bytes: Uint8Array): void;
  crashed(ref: AttemptRef | undefined, error: string): void;
}

export interface WorkerSide {
  /** Returns the names of the suite's activities once the worker polls. */
  start(setup: WorkerSetup): Promise<string[]>;
  /** What a trial's attempts still hold or wait for. With `reclaim`, it is taken from them. */
  heldResources(trial: string, reclaim: boolean): HeldResource[];
  task(kind: SimulatedTask, bytes: Uint8Array): void;
  /** Cuts a trial's attempts off from the outside, as the process's death would. */
  abandon(trial: string): void;
  /** Fires the next timer of an attempt that waits for this call, if that is due within `mostMs`. Returns the time saved. */
  skipWait(ref: AttemptRef, call: number, mostMs: number): number | undefined;
  traffic(): Record<string, Traffic>;
  /** The states of the breakers that are not closed. */
  health(): string[];
  cpuMs(): number;
}
