import type { Fault, Point } from '../core/plan.js';
import { activitiesIn } from '../core/steps.js';
import { faultAt } from '../faults/fault-at.js';
import { kindOf } from '../faults/kinds.js';
import { isGrpcCall } from '../protocols/http/http2.js';
import type { Suite } from '../suite/suite.js';
import type { CallInfo } from '../worker/rpc.js';

export interface Watch {
  /** Its request and its reply are read. */
  read: boolean;
  /** What is read is the service's own answer, whatever the plan does to the call. */
  watched: boolean;
  /** The plan keeps its request from the service. */
  swallowed?: boolean;
}

/** Where no ledger speaks for an activity, the services' own answers to its writes are the evidence. */
function needsWire(suite: Suite, activity: string): boolean {
  return !suite.effects || !(activitiesIn(suite.steps).includes(activity) || suite.reads?.includes(activity));
}

/** `isPlayed`: it goes to a stand-in, which only the interceptor reaches. */
export function watchOf(suite: Suite, faults: Fault[], at: Point, info: CallInfo, isPlayed = false): Watch {
  if (isPlayed) return { read: true, watched: true };
  const { protocol, name, writes, opaque } = info;
  if (protocol !== 'http' && protocol !== 'http2') return { read: false, watched: false };
  const fault = faults[faultAt(faults, at, undefined, Infinity)];
  const rewritten = fault !== undefined && kindOf(fault).rewrites === true;
  // To lose the reply to a write that the service refused anyway tests nothing, and only its answer shows that.
  const losesReply = protocol === 'http' && fault?.side === 'reply' && kindOf(fault).unknownOutcome?.(fault);
  const wanted = suite.intercept
    ? opaque !== 'upgrade'
    : writes && !opaque && (losesReply || needsWire(suite, at.activity));
  const read = rewritten || wanted === true;
  if (protocol === 'http' || !fault || rewritten || kindOf(fault).target !== 'call')
    return { read, watched: read };
  // The headers have left before any fault is armed, but a gRPC service waits for the message.
  const swallowed = fault.side === 'request' && isGrpcCall(name);
  return { read, watched: read && swallowed, swallowed };
}
