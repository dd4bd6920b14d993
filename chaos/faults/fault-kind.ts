import type { Client, WorkflowOptions } from '@temporalio/client';
import type { Entry, EntryOf, Protocol, Steps } from '../core/journal.js';
import { sameOccurrence, type Fault, type Point } from '../core/plan.js';
import type { Recorder } from '../core/recorder.js';
import type { Link } from '../network/link.js';
import type { Trace } from '../network/trace.js';
import type { Answer, Delivery } from '../protocols/delivery.js';
import type { ReplyRewriter } from '../trial/call-interceptor.js';
import type { EventPath } from '../trial/events/event-path.js';
import type { EventProcess } from '../worker/event-process.js';
import type { AttemptInfo, Directive } from '../worker/rpc.js';
import type { WorkerProcess } from '../worker/worker-process.js';

/** A point as a trial met it, with what a fault kind needs to know to say whether it can land there. */
export interface Place {
  at: Point;
  /** Either edge of an attempt, one of its calls, or a place on the event path. */
  type: 'before' | 'after' | Protocol | 'publish' | 'deliver';
  role: 'step' | 'compensation' | 'read' | 'event' | 'other';
  /** The attempt went well, so it probably had an effect. */
  succeeded: boolean;
  /** The retry policy allows a further attempt. */
  retries: boolean;
  /** The attempt takes connections from a pg pool. */
  usesPool: boolean;
  /** The statement can make a change final. */
  commits?: boolean;
  /** The attempt has made a call before this one. */
  midway?: boolean;
  /** A further event of the trial comes after this one. */
  followed?: boolean;
  relays?: number;
  drifts?: string[];
  /** The interceptor's faults that have something to hit in this call. */
  fits?: string[];
}

export type Variant = Pick<Fault, 'side' | 'mode' | 'outage'>;

/** The connection of a call that a fault hits. */
export interface Wire {
  link: Link;
  /** The caller has its answer, or has given up. */
  ended: Promise<unknown>;
  /** The caller's end of the traffic. Nothing if its worker died. */
  traced: Promise<Trace | undefined>;
  /** Asks the caller not to hang up when it has its answer. */
  leaveOpen(): void;
}

/** A fault meeting its point. */
export interface Striking {
  fault: Fault;
  at: Point;
  /** The saga is at rest. Faults on its attempts are to heal. */
  over: Promise<void>;
  /** Work that goes on beside the point. The trial is not judged before it is done. */
  later(task: () => Promise<unknown>): void;
  /** Call it only on seeing the fault's symptom: a trial does not pass without it. */
  fired(symptom: string): void;
  /** The point was reached, but the fault has nothing left to hit, such as a workflow that has closed. */
  moot(): void;
}

/** On the event path. */
export interface EventHit extends Striking {
  delivery: Delivery;
  path: EventPath;
  recorder: Recorder;
  /** The one that is publishing. */
  relay?: EventProcess;
  drifts?: Map<string, Buffer>;
  /** Lets the event's later deliveries through. */
  heal(): void;
}

/** In an attempt. */
export interface Hit extends Striking {
  protocol?: Protocol;
  attempt: AttemptInfo;
  steps: Steps;
  worker: WorkerProcess;
  saga: { client: Client; workflowId: string; closed: Promise<unknown> };
  /** Tells the worker what to do with the attempt. */
  order(directive: Directive): void;
  /** How often the fault has struck, this time included. */
  strikes: number;
  /** Has the interceptor change the call's reply. */
  spoil(rewriter: ReplyRewriter): void;
  /** A link for the call, before the caller dials it. */
  link(): Promise<Omit<Wire, 'leaveOpen'>>;
  /** The call's connection, open and yet to carry the request. */
  wire(): Promise<Wire>;
  /** The first later entry that matches; nothing if the trial is over first. */
  until(matches: (entry: Entry) => boolean): Promise<Entry | undefined>;
  /** This attempt's entry of that type, which may come after the saga's end. Nothing if it never does. */
  attemptEnds<Type extends 'attempt-ran' | 'attempt-ended'>(type: Type): Promise<EntryOf<Type> | undefined>;
  /** Starts a further saga with the same input and no fault. `delivered`: its first event has been. */
  companion(): { delivered: Promise<unknown>; done: Promise<unknown> };
}

export interface FaultKind {
  name: string;
  /** The ways in which it can land at a place. */
  variants(this: void, place: Place): Variant[];
  /** The attempt or call waits until this resolves. */
  strike?(hit: Hit): Promise<void> | void;
  /** In place of `strike`, on the event path. Resolves to what the sender hears, if anything. */
  intercept?(hit: EventHit): Promise<Answer | undefined>;
  /** Whether it leaves the saga unsure that an effect happened. The search tries those first. */
  unknownOutcome?(variant: Variant): boolean;
  /** Whether it makes a step fail for good. The default search pairs those with faults in the compensations. */
  failsStep?(variant: Variant, place: Place): boolean;
  /** It is meant to change how the saga ends, so `recovers` does not apply. */
  decisive?: true;
  /** It hits the later attempts too, as an outage does. On the event path, it does so until it is healed. */
  persists?: true;
  /** It hits the same call in every later scheduling of its activity. */
  endless?: true;
  /** It cannot be confined to one trial of a worker, so the trial gets a worker to itself. */
  alone?: true;
  /** It hits what all trials share, so no other trial runs meanwhile. */
  exclusive?: true;
  /** The suite's key without which nothing would show what came of it. */
  needs?: 'effects' | 'eventPath' | 'intercept';
  /** Few hand-written sagas survive it there, so a suite has to ask for it. */
  optIn?(place: Place): boolean;
  /** It leaves an attempt unanswered, so the activity's time-out is cut to this. */
  timeoutMs?: number;
  /** What it needs of the saga's start, given how many tries at the plan have missed. */
  startOptions?(tries: number): Partial<WorkflowOptions>;
}

/** For a fault that strikes at an attempt's edges. */
export function edges({ type }: Place): Variant[] {
  return type === 'before' || type === 'after' ? [{ side: type }] : [];
}

/** The variant once and, where a retry can follow, as an outage. */
export function onceAndOutage(place: Place, variant: Variant): Variant[] {
  return place.retries ? [variant, { ...variant, outage: true }] : [variant];
}

/** Long enough that a busy machine does not time out a healthy attempt. */
export const SHORT_TIMEOUT_MS = 2000;
/** Long enough that an activity's own deadline, commonly up to 5 s, still comes first. */
export const HANG_TIMEOUT_MS = 6000;

/** The start of the attempt that follows the one that was hit. */
export function nextAttempt(hit: Hit): Promise<Entry | undefined> {
  return hit.until((entry) => entry.type === 'attempt-started' && sameOccurrence(entry.at, hit.at));
}
