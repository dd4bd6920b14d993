import type { Returned } from './baseline.js';
import type { Change } from './change.js';
import type { ExchangeRecord } from './exchange-record.js';
import type { Point } from './plan.js';

export interface CallTraits {
  /** It asks for a change that is final once the service takes it. */
  writes?: boolean;
  /** It can end a transaction, or runs outside one. Absent in a protocol that has none. */
  commits?: boolean;
  /** Its store keeps a record of changes, so all that it changed is in `changes` entries. */
  logged?: boolean;
  /** It was read from the bytes of a connection that other trials may use. */
  onWire?: boolean;
}

export interface KeyRecord {
  hash: string;
  /** The workflow's run id is a part of it. */
  hasRunId?: boolean;
  /** It differs from an earlier attempt's only by a number that has gone up by one. */
  hasAttempt?: boolean;
}

/** What the invariants need to know of a fault's kind. */
export interface InjectedTraits {
  decisive?: boolean;
  unknownOutcome?: boolean;
  repeats?: boolean;
  reorders?: boolean;
  /** It is a change to the service, and so is never healed. */
  permanent?: boolean;
}

/** A form in which a fault of a service could land at a call, going by the replies. */
export interface Offer {
  kind: string;
  at: Point;
  mode?: string;
  sample?: string;
  /** The status that the service gave. */
  word?: string;
  /** It could land there in a retry. */
  onRetry?: true;
  /** The service usually answers before it is done, and may tell of the end in a message. */
  mayAwaitMessage?: true;
}

/** `refused`: an update was rejected, or failed. `closed`: the workflow was no longer there. */
export type MessageResult = 'accepted' | 'refused' | 'closed';

/** What a run left behind as it closed. */
export interface RunEnd {
  /** `retried`: it failed, and has a retry policy. */
  how: 'continued' | 'retried' | 'ended';
  /** The signals and updates whose handlers had not finished. */
  handlers: string[];
  /** The types of the open children that are terminated with it. */
  children: string[];
}

export type AttemptResult = 'ok' | 'failed' | 'refused' | 'lost';

/** What an attempt's runs show of work that is in no call. */
export interface RunFacts {
  /** By each run that returned. A journal has it only for a compensation. */
  returned?: Returned[];
  /** How many runs changed a file or started a process. */
  changedLocally?: number;
}

export type Observation =
  | {
      type: 'attempt-started';
      at: Point;
      local: boolean;
      /** Temporal's count, which also includes attempts that no worker saw. */
      temporalAttempt: number;
      /** Absent if there is no limit. */
      maximumAttempts?: number;
      /** The activities that had ended when the workflow scheduled this one. */
      follows: string[];
      /** A hash of its arguments. */
      args?: string;
      /** On a first attempt: where the workflow scheduled it, as `file:line`, the innermost first. */
      stack?: string[];
      /** A hash of the workflow's call stack at that moment. Only a TypeScript workflow has one. */
      site?: string;
      /** The place of the argument in which it is given the tool that the model has just asked for. */
      toolArgument?: string;
      /** The harness heard of it only once it had ended, so no fault can land on it. */
      past?: true;
    }
  /** The activity's own code has returned or thrown. */
  | ({
      type: 'attempt-ran';
      at: Point;
      result: AttemptResult;
      runs: number;
      poolWasFull?: boolean;
      /** How many pending timers the activity's retry policy and time-outs would let come first. */
      timers?: number;
    } & RunFacts)
  /** One with details. */
  | { type: 'heartbeat'; at: Point }
  /** Its sender has let go of it. */
  | { type: 'message'; at: Point }
  | { type: 'message-answered'; at: Point; result: MessageResult }
  | { type: 'timer-fired' }
  /** Only a run that has a successor, or leaves something behind, is on record. */
  | ({ type: 'run-closed'; workflow: string } & RunEnd)
  /** What the worker reported to Temporal; `lost` if it died first. */
  | { type: 'attempt-ended'; at: Point; result: AttemptResult; error?: string }
  | ({
      type: 'call';
      at: Point;
      protocol: ProtocolName;
      service?: string;
      pooled?: boolean;
      /** The service's own answer is read, so a write with no `exchange` never reached the service. */
      watched?: boolean;
      /** The idempotency key in an HTTP request's headers, or `null` if they have none. */
      idempotency?: KeyRecord | null;
    } & CallTraits)
  /** `applied`: the caller heard that its write had been made final. */
  | { type: 'call-ended'; at: Point; error?: string; applied?: boolean }
  | ({ type: 'exchange'; at: Point } & ExchangeRecord)
  | ({ type: 'offer' } & Offer)
  /**
   * One transaction, at the call that caused it: a statement, a command, or a request to a server that then wrote.
   * `at` has no call if only the attempt is known. These are in the order of their commits, but may come at any place.
   */
  | { type: 'changes'; at: Point; store: StoreName; changes: Change[] }
  /** An event is published or delivered. `relays`: how many there are. `drifts`: how its data could drift. `log`: on Kafka or Kinesis. */
  | { type: 'event'; at: Point; relays?: number; drifts?: string[]; log?: true }
  /** What its sender heard. */
  | { type: 'event-answered'; at: Point; result: 'accepted' | 'failed' | 'rejected' | 'lost' }
  | { type: 'event-stuck'; event: string; deliveries: number }
  | { type: 'redriven'; events: string[] }
  /** A fault of the plan, by its index, met its point. */
  | ({ type: 'fault-struck'; at: Point; fault: number } & InjectedTraits)
  | { type: 'fault-fired'; fault: number; symptom: string }
  /** It had nothing left to hit. */
  | { type: 'fault-moot'; fault: number }
  | { type: 'worker-crashed'; error: string; who?: string }
  | { type: 'worker-starved'; reason: string }
  | { type: 'leak'; activity: string; what: string }
  | { type: 'stuck'; cause: string; reason: string; stack?: string[]; hungTask?: true }
  /** Something outside the plan may have changed the trial, so it cannot pass. */
  | { type: 'disturbed'; reason: string }
  | { type: 'replay-failed'; error: string }
  | { type: 'own-invariant-failed'; invariant: string; message: string };

export type StoreName = 'postgres' | 'mysql' | 'file' | 'redis';
export type ProtocolName = 'http' | 'http2' | 'postgres' | 'mysql' | 'redis' | 'tcp';
