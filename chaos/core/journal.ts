import type { Baseline, Returned, Schedulings } from './baseline.js';
import type { Change } from './change.js';
import type { ExchangeRecord, Limits } from './exchange-record.js';
import { groupBy } from './group-by.js';
import type { Effect, Events } from './ledger.js';
import { attemptId, TRIAL_IDS, type Plan, type Point } from './plan.js';
import { allUndos, type Steps } from './steps.js';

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
  | { type: 'stuck'; cause: string; reason: string; stack?: string[] }
  /** Something outside the plan may have changed the trial, so it cannot pass. */
  | { type: 'disturbed'; reason: string }
  | { type: 'replay-failed'; error: string }
  | { type: 'own-invariant-failed'; invariant: string; message: string };

export type StoreName = 'postgres' | 'mysql' | 'sqlite' | 'redis';
export type ProtocolName = 'http' | 'http2' | 'postgres' | 'mysql' | 'redis' | 'tcp';

/** `ms` counts from the start of the trial. */
export type Entry = Observation & { ms: number };
export type EntryOf<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

/** All that was observed in a trial, with what the suite says of its activities. It holds no guess. */
export interface Journal {
  plan: Plan;
  steps: Steps;
  usesUp?: Record<string, string | string[]>;
  pointOfNoReturn?: string;
  declines?: string[];
  reads?: string[];
  harmless?: string[];
  idempotent?: string[];
  /** The events that are meant to become dead letters. */
  deadLetters?: string[];
  limits?: Limits;
  baseline?: Baseline;
  entries: Entry[];
  outcome: string;
  /** `completed` says only that the workflow returned with no `outcome` to read that, or that it came to rest. */
  unclaimed?: true;
  /** It is an entity that came to rest. `waitsMs`: its timers if it still has one, which is then the last. */
  open?: { waitsMs?: number[] };
  /** The steps that a parked saga names. */
  left: string[];
  /** The suite's ledger, in the order they happened. If the outcome is `unfinished`, more may have followed. */
  effects?: Effect[];
  /** For each consumer, after any redrive. */
  events?: Events[];
  /** Only in a saved run whose `effects` were inferred, as earlier releases stored them. */
  repeated?: string[];
  /** The inputs that can run beside this one, on shared data. */
  partners?: string[];
  /** The names of the suite's changes to the outside world. */
  changes?: string[];
  /** That of the saga which ran beside this one. */
  second?: Journal;
  isSecond?: true;
}

export function entriesOf<Type extends Entry['type']>(
  journal: Pick<Journal, 'entries'>,
  type: Type,
): EntryOf<Type>[] {
  return journal.entries.filter((entry): entry is EntryOf<Type> => entry.type === type);
}

/** Keeps what a pure function makes of each journal. Ask it only of one whose saga has ended. */
export function perJournal<T>(read: (journal: Journal) => T): (journal: Journal) => T {
  const known = new WeakMap<Journal, T>();
  return (journal) => known.get(journal) ?? known.set(journal, read(journal)).get(journal)!;
}

type Faulted = Pick<Journal, 'entries'> & Partial<Pick<Journal, 'plan' | 'second'>>;

/** The entries on one fault of the plan, from the journal of the saga that it is meant for. */
export function entriesOn<Type extends 'fault-struck' | 'fault-fired' | 'fault-moot'>(
  journal: Faulted,
  type: Type,
  index: number,
): EntryOf<Type>[] {
  const faults = journal.plan?.faults ?? [];
  const isSecond = faults[index]?.second;
  const own = isSecond ? faults.slice(0, index).filter(({ second }) => second).length : index;
  const { entries = [] } = (isSecond ? journal.second : journal) ?? {};
  return entriesOf({ entries }, type).filter((entry) => 'fault' in entry && entry.fault === own);
}

export function hasFired(journal: Faulted, fault: number): boolean {
  return entriesOn(journal, 'fault-fired', fault).length > 0;
}

/** The compensations that ran to a good end, in the order they first did. */
export function compensationsOf(journal: Journal): string[] {
  const undos = allUndos(journal.steps);
  const ended = entriesOf(journal, 'attempt-ran').filter(
    ({ at, result }) => result === 'ok' && undos.includes(at.activity),
  );
  return [...new Set(ended.map(({ at }) => at.activity))];
}

export function tokensIn(journal: Pick<Journal, 'entries'>): number {
  return entriesOf(journal, 'exchange').reduce((sum, { tokens }) => sum + tokens, 0);
}

export function schedulingsOf(journal: Pick<Journal, 'entries'>): Schedulings {
  // An attempt that timed out may end after its retry.
  const ends = entriesOf(journal, 'attempt-ended').sort((a, b) => a.at.attempt - b.at.attempt);
  const last = new Map(ends.map((end) => [attemptId({ ...end.at, attempt: 1 }), end]));
  return Object.fromEntries(
    [...groupBy(last.values(), ({ at }) => at.activity)].map(([activity, ends]) => [
      activity,
      { all: ends.length, ok: ends.filter(({ result }) => result === 'ok').length },
    ]),
  );
}

/** An event's name as it would be in any trial. */
export function withoutTrial(name: string): string {
  return name.replace(TRIAL_IDS, ':id');
}

/** After such an entry, nothing is gained by waiting for the saga to come to rest. */
export function endsTrial({ type }: Entry): boolean {
  return type === 'worker-crashed' || type === 'disturbed';
}
