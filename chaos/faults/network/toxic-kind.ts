import { poll, within } from '../../core/wait.js';
import type { Stream, Toxic } from '../../network/toxiproxy-api.js';
import type { Trace } from '../../network/trace.js';
import {
  onceAndOutage,
  type FaultKind,
  type Hit,
  type Place,
  type Variant,
  type Wire,
} from '../fault-kind.js';
import { strikeProxy } from './proxied.js';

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

export function streamOf({ fault }: Hit): Stream {
  return fault.side === 'request' ? 'upstream' : 'downstream';
}

/** For toxics that let the call through. It is not retried, so an outage would be the same trial. */
export function hindering({ type }: Place): Variant[] {
  return type === 'http' ? SIDES.map((side) => ({ side })) : [];
}

/** For toxics that fail the call. */
export function breaking(place: Place, protocols = ['http', 'tcp']): Variant[] {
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

/** Compares the two ends once the caller is done, and reports the fault as fired if they show its symptom. */
export function observe(hit: Hit, { link, traced }: Omit<Wire, 'leaveOpen'>, symptom: Symptom): void {
  hit.later(async () => {
    await Promise.race([traced, hit.over]);
    // A request with no deadline hangs until it is cut. A hanging statement is left for `no-leak` to find.
    if (hit.protocol === 'http' && !(await within(1000, traced))) await link.close();
    const caller = await traced;
    if (!caller) return;

    const service = link.tap.trace;
    const [from, to] = hit.fault.side === 'request' ? [caller, service] : [service, caller];
    await poll(1000, () => {
      const seen = symptom({ caller, service, from, to });
      if (seen) hit.fired(seen);
      return Boolean(seen);
    });
  });
}

export function toxicKind(kind: Omit<FaultKind, 'strike'> & { toxic: Toxic; symptom: Symptom }): FaultKind {
  return {
    ...kind,
    async strike(hit) {
      if (hit.protocol === 'tcp') return strikeProxy(hit, streamOf(hit), kind.toxic);
      const wire = await hit.wire();
      const heal = await wire.link.addToxic(streamOf(hit), kind.toxic);
      if (kind.variants === hindering) hit.later(async () => (await within(HINDER_MS, wire.ended)) || heal());
      observe(hit, wire, kind.symptom);
    },
  };
}
