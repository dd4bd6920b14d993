// A fault by which a call succeeds, and its reply does not mean "done" or "current".
import type { ReplyWords } from '../../core/fault-settings.js';
import type { Offer } from '../../core/observation.js';
import type { Fault, Point } from '../../core/plan.js';
import type { Exchange, Reply, Request, RewrittenReply } from '../../protocols/http/exchange.js';

export interface Asked extends Request {
  at: Point;
  origin: string;
  /** It changes nothing, by its protocol or by the suite's word. */
  reads: boolean;
  /** The trial's time, with the waits that were skipped put back. */
  clockMs: number;
}

/** A call with its service's own reply. */
export interface Answered extends Asked {
  reply: Reply;
}

/** A call that has yet to reach its service. */
export type ServiceCall = Asked & Required<Exchange>;

/** What a fault may know of its trial. */
export interface Stage {
  /** The identity from which the suite makes its data. */
  trial: string;
  /** The calls so far, oldest first. */
  earlier: readonly Answered[];
  words: ReplyWords;
}

type Rewrite = (this: void, call: ServiceCall) => Promise<RewrittenReply | undefined>;

/** Plays one fault for one trial. What it has said at its point, the service's other replies have to bear out. */
export interface Player {
  /** Resolves to nothing if this call has nothing for it to hit. */
  atPoint: Rewrite;
  /** Sees each other call, before its point and after it. */
  elsewhere: Rewrite;
}

export interface ServiceFault {
  name: string;
  description: string;
  /** Any service may commit it, at any time and for good. The others are possible only for some. */
  universal?: true;
  /** The write does not happen as it was asked for, so the saga may rightly turn back. */
  decisive?: true;
  /** The forms in which it could land at a call, or at an earlier one that this call sheds light on. */
  offers(this: void, call: Answered, stage: Stage): Omit<Offer, 'kind'>[];
  play(this: void, fault: Fault, stage: Stage): Player;
}
