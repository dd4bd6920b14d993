import { within } from '../../core/wait.js';
import type { FaultKind } from '../fault-kind.js';
import { acceptedAgain, onDelivery } from './event-kind.js';

const LONGEST_MS = 2000;

/** A delivery is held, and arrives after its own retry if the sender gives up on it meanwhile. */
export const eventDelay: FaultKind = {
  name: 'event-delay',
  variants: onDelivery({}),
  unknownOutcome: () => true,
  async intercept(hit) {
    const overtaken = await within(LONGEST_MS, acceptedAgain(hit));
    const answer = await hit.delivery.forward();
    if (answer) hit.fired(overtaken ? 'it arrived after its own retry' : `it arrived ${LONGEST_MS} ms late`);
    else hit.moot();
    return answer;
  },
};
