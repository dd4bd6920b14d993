import type { Entry } from '../core/journal.js';
import type { Offer, ProtocolName } from '../core/observation.js';
import { sameOccurrence, type Fault, type Point } from '../core/plan.js';
import type { Answer } from '../protocols/delivery.js';
import type {
  AttemptContext,
  CallContext,
  DeliveryContext,
  HeartbeatContext,
  InAttempt,
  MessageContext,
  StartContext,
  TimingContext,
  WorkerContext,
  WorkflowContext,
  WorldContext,
} from './contexts.js';
import type { ServiceFault } from './service/service-fault.js';

/** A point as a trial met it, with what a fault kind needs to know to say whether it can land there. */
export interface Place {
  at: Point;
  /** Either edge of an attempt, one of its calls or heartbeats, a place on the event path, or a message. */
  type: 'before' | 'after' | ProtocolName | 'heartbeat' | NonNullable<Point['event']>;
  role: 'step' | 'compensation' | 'read' | 'event' | 'other';
  /** The attempt went well, so it probably had an effect. */
  succeeded: boolean;
  /** The retry policy allows a further attempt. */
  retries: boolean;
  /** The attempt takes connections from a pg pool. */
  usesPool: boolean;
  /** The statement can make a change final. */
  commits?: boolean;
  onWire?: boolean;
  /** The attempt has made a call before this one. */
  midway?: boolean;
  /** A further event or message of the trial comes after this one. */
  followed?: boolean;
  relays?: number;
  drifts?: string[];
  /** The event goes through Kafka or Kinesis, where none is acknowledged by itself. */
  log?: true;
  /** The interceptor's faults that have something to hit in this call. */
  fits?: string[];
  /** The call is to a model. */
  model?: boolean;
  /** The call asks for a change. */
  writes?: boolean;
  /** The attempt can be held while its workflow goes on, and is not one of many that are alike. */
  holdable?: boolean;
  /** Another branch is under way beside it. */
  concurrent?: boolean;
  /** A message comes soon after it, and may have been set off by it. */
  beforeMessage?: boolean;
  /** How many timers could fire before it ends. */
  timers?: number;
  /** The inputs that can run beside the saga. */
  partners?: string[];
  /** The names of the suite's changes to the outside world. */
  changes?: string[];
  /** What the replies leave room for here. */
  offers?: Offer[];
}

export type Variant = Pick<Fault, 'side' | 'mode' | 'outage' | 'sample'>;

export interface FaultTraits {
  name: string;
  /** What it does, in one plain sentence for reports. */
  description: string;
  /** The ways in which it can land at a place. */
  variants(this: void, place: Place): Variant[];
  /** Whether it leaves the saga unsure that an effect happened. The search tries those first. */
  unknownOutcome?(variant: Variant): boolean;
  /** Whether it makes a step fail for good. The default search pairs those with faults in the compensations. */
  failsStep?(variant: Variant, place: Place): boolean;
  /**
   * What of it could depend on the saga's data, other faults show too. One input's trial then stands for another's that
   * came the same way.
   */
  ignoresInput?(variant: Variant): boolean;
  /** It is meant to change how the saga ends, so `recovers` does not apply. */
  decisive?: true;
  /** It makes the workflow schedule a step again without meaning to. */
  repeats?: true;
  /** It fails nothing, and only changes the order of events. The saga may then rightly go another way. */
  reorders?: true;
  /** It hits the later attempts too, as an outage does. On the event path, it does so until it is healed. */
  persists?: true;
  /** It hits the same call in every later scheduling of its activity. */
  endless?: true;
  /** It hits what all trials share, so no other trial runs meanwhile. */
  exclusive?: true;
  /** The suite's key without which nothing would show what came of it. */
  needs?: 'eventPath' | 'intercept';
  /** The interceptor changes the call's reply. */
  rewrites?: true;
  /** It is a service's own, and shows only in what replies say. */
  service?: ServiceFault;
  /** Few hand-written sagas survive it there, so a suite has to ask for it. */
  optIn?(place: Place): boolean;
  /** It leaves an attempt unanswered, so the activity's time-out is cut to this. */
  timeoutMs?: number;
  /** The saga's execution time-out, given how many tries at the plan have missed. */
  executionTimeoutMs?(tries: number): number;
}

interface Kind<Target, Context, Result = Promise<void> | void> extends FaultTraits {
  target: Target;
  inject(this: void, context: Context): Result;
}

export type CallKind = Kind<'call', CallContext>;
export type FaultKind =
  | CallKind
  | Kind<'attempt', AttemptContext>
  | Kind<'worker', WorkerContext>
  | Kind<'workflow', WorkflowContext>
  | Kind<'timing', TimingContext>
  | Kind<'message', MessageContext>
  | Kind<'start', StartContext>
  | Kind<'world', WorldContext>
  | Kind<'heartbeat', HeartbeatContext>
  | (FaultTraits & { target: 'deploy' })
  // It resolves to what the sender hears, if anything.
  | Kind<'event', DeliveryContext, Promise<Answer | undefined>>;

/** For a fault that lands at an attempt's edges. */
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
export function nextAttempt(context: InAttempt): Promise<Entry | undefined> {
  return context.until((entry) => entry.type === 'attempt-started' && sameOccurrence(entry.at, context.at));
}
