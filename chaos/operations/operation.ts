import type { EntryOf } from '../core/journal.js';
import type { InjectedTraits } from '../core/observation.js';
import type { Fault, Point } from '../core/plan.js';
import type { Doubt } from '../core/question.js';
import { matchesAny } from '../core/wildcard.js';

/** Where the knowledge of an effect comes from. `unseen`: all that is known is that the activity's code ran. */
export type Basis = 'ledger' | 'store' | 'stand-in' | 'wire' | 'unseen';

/** Whether its effects are requests that a service accepted. */
export const isOfRequests = (basis?: Basis): boolean => basis === 'wire' || basis === 'stand-in';

/** A fault of the plan, at a point that it met. A `place` is the index of an entry, and so gives the order of events. */
export type Strike = Fault & InjectedTraits & { index: number; place: number };

export interface Call {
  at: Point;
  place: number;
  sent: EntryOf<'call'>;
  /** What the service answered, if the harness stood between the two. */
  exchange?: EntryOf<'exchange'>;
  /** What the caller heard. */
  ended?: EntryOf<'call-ended'>;
  /** When the service answered, as nearly as that is known. */
  answered: number;
  faults: Strike[];
}

export interface Attempt {
  at: Point;
  place: number;
  started?: EntryOf<'attempt-started'>;
  /** Absent if its code never ran, or never came to an end. */
  ran?: EntryOf<'attempt-ran'> & { place: number };
  ended?: EntryOf<'attempt-ended'>;
  calls: Call[];
  commits: EntryOf<'changes'>[];
  /** On it or on its calls. */
  faults: Strike[];
}

/** One change to the world. A repeat that its service recognised is none. */
export interface Effect {
  /** What it changes, such as `POST /charges`, `insert orders` or `update stock.count`. With a ledger, the step's name. */
  thing: string;
  basis: Basis;
  /** The attempt, and the call if that is known. */
  at: Point;
  place: number;
  /** Set if it may not have happened, and so counts only towards the upper bound. */
  doubt?: Doubt['topic'];
  /** The same in two trials that sent the same. */
  content?: string;
  /** Where its request went. */
  service?: string;
  /** Hashes: of the id of what it made, of all that may be such an id, and of the ids in its request. */
  id?: string;
  ids?: string[];
  mentions?: string[];
  /** It sets a row that its activity has already changed. It can be missed, but a repeat of it is no further effect. */
  resets?: true;
  /** It is a batch that lacks an entry, so it has to be undone and does not count as done. */
  partial?: true;
  /** In a store: the table and the row, and by how much a number in it moved. */
  table?: string;
  row?: string;
  amount?: number;
  /** A ledger's own words for it. */
  detail?: string;
}

/** One scheduling of an activity, with all its attempts. */
export interface Operation {
  activity: string;
  /** Its first attempt. */
  at: Point;
  place: number;
  /** The activities that had ended when the workflow scheduled it. */
  follows: string[];
  /** A hash of its arguments. */
  args?: string;
  attempts: Attempt[];
  workflowSaw: 'value' | 'failure' | 'time-out' | 'nothing';
  effects: Effect[];
}

export interface Bounds {
  least: number;
  most: number;
}

export function boundsOf(effects: Pick<Effect, 'doubt'>[]): Bounds {
  return { least: effects.filter(({ doubt }) => !doubt).length, most: effects.length };
}

/** Whether one of the suite's lists names an effect: by its activity, its call, or the thing that it changes. */
export function isNamed(
  patterns: string[] | undefined,
  { at, thing, table }: Pick<Effect, 'at' | 'thing' | 'table'>,
): boolean {
  if (!patterns?.length) return false;
  const names = [at.activity, at.call, thing, table && `${thing.split(' ')[0]} ${table}`];
  return names.some((name) => name !== undefined && matchesAny(patterns, name));
}

/** How many of these places, which are in order, come before one. */
export function countBefore(places: number[], place: number): number {
  let [low, high] = [0, places.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    [low, high] = places[middle]! < place ? [middle + 1, high] : [low, middle];
  }
  return low;
}

export const attemptsOf = (operations: Operation[]): Attempt[] =>
  operations.flatMap(({ attempts }) => attempts);

export const callsOf = (operations: Operation[]): Call[] =>
  attemptsOf(operations).flatMap(({ calls }) => calls);

export const effectsOf = (operations: Operation[]): Effect[] => operations.flatMap(({ effects }) => effects);

export const serviceOf = ({ sent }: Call): string => sent.service ?? sent.protocol;

export const lastAttempt = ({ attempts }: Operation): Attempt => attempts.at(-1)!;

export const metFault = ({ attempts }: Operation): boolean =>
  attempts.some(({ faults }) => faults.length > 0);

export const ranWell = ({ attempts }: Operation): boolean => attempts.some(({ ran }) => ran?.result === 'ok');

/** How often its code was begun. */
export function runsOf({ attempts }: Operation): number {
  return attempts.reduce((sum, { ran }) => sum + (ran?.runs ?? 1), 0);
}

/** Further callers ran beside it to fill a pool. Their calls are not on record, and one of them may have done its work. */
export function ranInCrowd({ attempts }: Operation): boolean {
  return attempts.some(
    ({ ran, faults }) => ran?.result === 'ok' && faults.some(({ kind }) => kind === 'pool-exhaustion'),
  );
}

/** Whether a fault kept the caller from the service's own answer. */
export function wasSpoilt({ faults, ended, exchange }: Call): boolean {
  return faults.length > 0 && (exchange?.spoilt === true || !ended || ended.error !== undefined);
}

/** A call that a fault spoilt and that was not made again, in an attempt that returned all the same. */
export function swallowedCall(operation: Operation): Call | undefined {
  const { calls } = lastAttempt(operation);
  if (operation.workflowSaw !== 'value') return undefined;
  return calls.find(
    (call) => wasSpoilt(call) && call === calls.findLast(({ at }) => at.call === call.at.call),
  );
}
