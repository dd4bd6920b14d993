import type { Baseline, Schedulings } from './baseline.js';
import type { Limits } from './exchange-record.js';
import { groupBy } from './group-by.js';
import type { Effect, Events } from './ledger.js';
import type { Observation } from './observation.js';
import { attemptId, TRIAL_IDS, type Plan } from './plan.js';
import { allUndos, type Steps } from './steps.js';

/** `ms` counts from the start of the trial. */
export type Entry = Observation & { ms: number };
export type EntryOf<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

/** All that was observed in a trial, with what the suite says of its activities. It holds no guess. */
export interface Journal {
  plan: Plan;
  steps: Steps;
  usesUp?: Record<string, string | string[]>;
  pointOfNoReturn?: string;
  allOrNothing?: boolean;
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
