import { setTimeout as sleep } from 'node:timers/promises';
import { within } from '../../core/wait.js';
import type { FaultKind } from '../fault-kind.js';
import { acceptedAgain, onPublish } from './event-kind.js';

/** A relay that holds a lock, not a lease, is never taken over. */
const LONGEST_MS = 15_000;
/** For the relay to act on what it finds when it wakes. */
const WAKING_MS = 200;

/** A relay freezes mid-publish until another has taken over. Then its stale publish lands, and seems to fail. */
export const relayPause: FaultKind = {
  name: 'relay-pause',
  description: 'A relay freezes in mid-publish until another has taken over, and then carries on.',
  target: 'event',
  variants: onPublish(2),
  unknownOutcome: () => true,
  exclusive: true,
  async inject(context) {
    if (!context.relay) return (context.unreachable(), context.delivery.forward());
    const takeOver = acceptedAgain(context);
    const resume = await context.relay.pause();
    const takenOver = await within(LONGEST_MS, takeOver);
    await within(LONGEST_MS, context.over);
    await context.delivery.forward();
    context.later(async () => {
      resume();
      context.fired(
        takenOver ? 'another relay took over meanwhile' : `it stood still for ${LONGEST_MS / 1000} s`,
      );
      await sleep(WAKING_MS);
    });
    return undefined;
  },
};
