import { setTimeout as sleep } from 'node:timers/promises';
import { poll, within } from '../../core/wait.js';
import type { Link } from '../../network/link.js';
import type { Stream, Toxic } from '../../network/toxiproxy-api.js';
import type { Trace } from '../../network/trace.js';
import type { CallConnection, CallContext } from '../contexts.js';
import { onceAndOutage, type CallKind, type FaultTraits, type Place, type Variant } from '../fault-kind.js';
import { injectAtProxy } from './proxied.js';

/** Both ends of a call. `from` sends, and `to` receives, in the direction that the toxic is on. */
export interface Ends {
  caller: Trace;
  service: Trace;
  from: Trace;
  to: Trace;
}

export type Symptom = (ends: Ends) => string | false;

/** A toxic that only slows a call lets go after this, or a large body would take minutes. */
export const HINDER_MS = 1000;

const SIDES = ['request', 'reply'] as const;

export function streamOf({ fault }: CallContext): Stream {
  return fault.side === 'request' ? 'upstream' : 'downstream';
}

/** For toxics that let the call through. It is not retried, so an outage would be the same trial. */
export function hindering({ type }: Place): Variant[] {
  return type === 'http' ? SIDES.map((side) => ({ side })) : [];
}

/** For toxics that fail the call. */
export function breaking(place: Place, protocols = ['http', 'http2', 'tcp']): Variant[] {
  return SIDES.flatMap((side) => (protocols.includes(place.type) ? onceAndOutage(place, { side }) : []));
}

export function lostReply({ side }: Variant): boolean {
  return side === 'reply';
}

/** From the first byte sent to the last received, in the toxic's direction. */
export function transitMs({ from, to }: Ends): number {
  return Math.round((to.received.lastAt ?? -Infinity) - (from.sent.firstAt ?? Infinity));
}

/** Something was sent in the toxic's direction, and neither it nor any answer arrived. */
export function swallowed({ caller, from, to }: Ends): boolean {
  return from.sent.bytes > 0 && to.received.bytes === 0 && caller.received.bytes === 0;
}

/**
 * Compares the two ends once the caller is done, and reports the fault as fired if they show its symptom.
 * `isMoot` says whether they show that it had nothing to hit.
 */
export function observe(
  context: CallContext,
  { link, traced }: CallConnection,
  symptom: Symptom,
  isMoot?: (ends: Ends) => boolean,
): void {
  context.later(async () => {
    await Promise.race([traced, context.over]);
    // A request with no deadline hangs until it is cut. A hanging statement is left for `no-leak` to find.
    if (context.protocol === 'http' && !(await within(1000, traced))) await link.close();
    const caller = await traced;
    if (!caller) return;

    const service = link.tap.trace;
    const [from, to] = context.fault.side === 'request' ? [caller, service] : [service, caller];
    await poll(1000, () => {
      const ends = { caller, service, from, to };
      const seen = symptom(ends);
      if (seen) context.fired(seen);
      else if (isMoot?.(ends)) context.unreachable();
      else return false;
      return true;
    });
  });
}

/** Faults are finite, and some clients would queue every later call behind the one that hangs. */
function closeOnceGivenUp(context: CallContext, link: Link): void {
  const givenUp = Promise.race([
    context.attemptEnds('attempt-ran'),
    context.until(({ type }) => type === 'attempt-started'),
  ]);
  // A parallel branch may start at once, before anything has been lost.
  context.later(() => Promise.all([givenUp, sleep(HINDER_MS)]).then(() => link.close()));
}

/** A reply is lost only once the service has sent it. */
async function skipOnceLost(context: CallContext, { link, ended }: CallConnection): Promise<void> {
  let isOpen = true;
  void Promise.race([ended, context.over]).then(() => (isOpen = false));
  await poll(
    HINDER_MS,
    () => !isOpen || context.fault.side === 'request' || link.tap.trace.sent.bytes > 0,
  ).then((isLost) => (isLost ? context.skipWait() : undefined));
}

export function toxicKind(kind: FaultTraits & { toxic: Toxic; symptom: Symptom }): CallKind {
  return {
    ...kind,
    target: 'call',
    async inject(context) {
      if (context.protocol === 'tcp') return injectAtProxy(context, streamOf(context), kind.toxic);
      const connection = await context.connection();
      const heal = await connection.link.addToxic(streamOf(context), kind.toxic);
      if (kind.variants === hindering)
        context.later(async () => (await within(HINDER_MS, connection.ended)) || heal());
      if (context.onWire && kind.timeoutMs) closeOnceGivenUp(context, connection.link);
      if (kind.timeoutMs) context.later(() => skipOnceLost(context, connection));
      observe(context, connection, kind.symptom);
    },
  };
}
