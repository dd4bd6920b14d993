// What a fault may see and do. There is one context for each target.
import type { Directive, Traffic } from '../core/attempt.js';
import type { Entry, EntryOf } from '../core/journal.js';
import type { MessageResult, ProtocolName } from '../core/observation.js';
import type { Fault, Point } from '../core/plan.js';
import type { Recorder } from '../core/recorder.js';
import type { Link } from '../network/link.js';
import type { Trace } from '../network/trace.js';
import type { Delivery } from '../protocols/delivery.js';
import type { ReplyFault } from './reply/reply-fault.js';

/** A fault meeting its point. */
export interface Injection {
  fault: Fault;
  at: Point;
  /** The saga is at rest. Faults on its attempts are to heal. */
  over: Promise<void>;
  /** Work that goes on beside the point. The trial is not judged before it is done. */
  later(task: () => Promise<unknown>): void;
  /** Call it only on seeing the fault's symptom: a trial does not pass without it. */
  fired(symptom: string): void;
  /** The point was reached, but the fault has nothing left to hit, such as a workflow that has closed. */
  unreachable(): void;
}

/** The attempt, or its call, waits until the fault's `inject` resolves. */
export interface InAttempt extends Injection {
  /** The activity that undoes this one. */
  undo?: string | null;
  /** The first later entry that matches; nothing if the trial is over first. */
  until(matches: (entry: Entry) => boolean): Promise<Entry | undefined>;
  /** This attempt's entry of that type, which may come after the saga's end. Nothing if it never does. */
  attemptEnds<Type extends 'attempt-ran' | 'attempt-ended'>(type: Type): Promise<EntryOf<Type> | undefined>;
  /** Changes when the engine has the attempt's result, or gives up on it. Nothing if it already has. */
  attemptState(): Promise<string | undefined>;
  /** The attempt is held until the engine gives up on it, which a virtual clock does at once. */
  stall(): void;
  /** One attempt may take all the time that the activity has, so no retry follows its time-out. */
  timeoutIsFinal: boolean;
}

export interface AttemptContext extends InAttempt {
  order(directive: Directive): void;
}

export interface CallConnection {
  link: Link;
  /** The caller has its answer, or has given up. */
  ended: Promise<unknown>;
  /** The caller's end of the traffic. Nothing if its worker died. */
  traced: Promise<Trace | undefined>;
  /** Asks the caller not to hang up when it has its answer. */
  leaveOpen(): void;
}

/** A worker's long-lived connections: to Postgres, and to the suite's `proxies`. */
export interface WorkerLinks {
  /** Runs `watcher` on each link, and on each new one before that is dialled, until the result is called. */
  eachLink(watcher: (link: Link, proxy?: string) => Promise<void>): Promise<() => void>;
  traffic(proxy: string): Promise<Traffic>;
}

export interface CallContext extends InAttempt {
  protocol: ProtocolName;
  /** Later calls will use its connection, even if that has gone half-open. */
  onWire?: boolean;
  links: WorkerLinks;
  /** How often the fault has been injected, this time included. */
  injections: number;
  /** Has the interceptor change the call's reply. */
  rewriteReply(rewrite: ReplyFault['rewrite']): void;
  /** Likewise for a fault of a service, which has been following the trial's calls. */
  playService(): void;
  /** The call will get no answer. An engine that owns the clock may go straight to the caller's deadline. */
  skipWait(): Promise<void>;
  /** A link for the call, before the caller dials it. */
  link(): Promise<CallConnection>;
  /** The call's connection, open and yet to carry the request. */
  connection(): Promise<CallConnection>;
  /** Starts a further saga with the same input and no fault. `delivered`: its first event has been. */
  companion(): { delivered: Promise<unknown>; done: Promise<unknown> };
}

export interface Killable {
  /** SIGKILL. Resolves when the process is gone. */
  kill(): Promise<void>;
  start(): Promise<unknown>;
}

export interface CutOff {
  /** Whether anything that the worker sent since has reached the engine. */
  heard(): boolean;
  heal(): Promise<void>;
}

/** What is done to this worker hits no other trial. */
export interface WorkerContext extends AttemptContext {
  worker: Killable & WorkerLinks & { cutOff(): Promise<CutOff> };
}

/** A request resolves to nothing if the workflow closed before it. */
export interface WorkflowControl {
  closed: Promise<unknown>;
  status(): Promise<'running' | 'terminated' | 'timed-out' | 'closed'>;
  /** With `reacted`, it waits for the workflow and its children to react. `pending` are the activities then under way. */
  cancel(reacted: boolean): Promise<{ recorded: boolean; pending: string[] } | undefined>;
  terminate(): Promise<unknown>;
  /** With a virtual clock, the execution time-out comes when it is wanted. */
  timeOutNow?(): void;
  /** Goes back to a workflow task, and gives the id of its event. */
  reset(task: 'first' | 'latest'): Promise<{ event: string; newRun: boolean } | undefined>;
}

export interface WorkflowContext extends InAttempt {
  workflow: WorkflowControl;
  /** The attempt that is held is of a local activity. */
  local: boolean;
}

/** How long something is held back. By default, that is until the saga can do nothing more without it. */
export interface Hold {
  /** Asked then, of each timer in turn: whether that is to fire first. */
  outlasts?(timerMs: number, passed: number): boolean;
  /** A service is given the time to send a message. */
  listens?: boolean;
  /** Ends it early. */
  unless?: Promise<unknown>;
}

/** `idle`: the hold lasted as long as it was meant to. `timers` fired meanwhile. */
export interface Held {
  idle: boolean;
  timers: number;
}

export interface TimingContext extends InAttempt {
  hold(hold?: Hold): Promise<Held>;
  /** How much longer the activity's retry policy and time-outs would let it take. */
  leftMs(): number;
  /** Runs the plan's second saga as far as it goes by itself. Resolves to whether it came to where it was to pause. */
  runSecondSaga(): Promise<boolean>;
}

export interface MessageContext extends Injection {
  /** Delivers the message, and answers its sender. Until then, the sender waits. */
  deliver(): Promise<MessageResult>;
  /** Sends a copy, as a sender does that has not heard the answer. */
  resend(): Promise<MessageResult>;
  /** Tells the sender that its signal has arrived, although it has not. */
  acknowledge(): void;
  /** Resolves once a later message has been answered. */
  overtaken: Promise<unknown>;
  /** `reached`: it ends early, as the trial now holds the fault's `until` attempt. */
  hold(hold?: Hold): Promise<Held & { reached: boolean }>;
}

export interface StartContext extends Injection {
  /** Sends the start again, while the first attempt is held or once the saga is at rest. Resolves to whether a run began. */
  resend(when: 'open' | 'closed'): Promise<boolean | undefined>;
}

export interface WorldContext extends Injection {
  /** Makes one of the suite's changes, while the saga waits. Resolves to `false` if there was nothing to change. */
  change(this: void, name: string): Promise<boolean>;
}

export interface HeartbeatContext extends Injection {
  worker: Killable;
  /** The retry resumes from this heartbeat's details or, with 0, from those that the attempt began with. */
  resumeFrom(nth: number): void;
}

export interface DeliveryContext extends Injection {
  delivery: Delivery;
  journal: Pick<Recorder, 'entries' | 'quietMs' | 'next'>;
  /** Every way through Toxiproxy to the broker, or to an HTTP consumer. */
  links: Link[];
  /** The one that is publishing. `pause` returns the function that lets it go on. */
  relay?: Killable & { pause(): Promise<() => void> };
  consumer: Killable & {
    dieAtCommit(side: string): Promise<{ died: Promise<void>; spare: () => Promise<boolean> }>;
  };
  /** The event goes through Kafka or Kinesis. */
  log?: true;
  /** The body as each kind of drift leaves it. */
  drifts?: Map<string, Buffer>;
  /** Lets the event's later deliveries through. */
  heal(): void;
  /** Notes that the sender never gives up on the event. */
  stuck(deliveries: number): void;
}
