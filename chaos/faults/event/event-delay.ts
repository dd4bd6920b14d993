import { within } from '../../core/wait.js';
import type { FaultKind } from '../fault-kind.js';
import { acceptedAgain, onDelivery } from './event-kind.js';

const LONGEST_MS = 2000;

export const eventDelay: FaultKind = {
  name: 'event-delay',
  description: 'The delivery of an event is held up, and may arrive after its own retry.',
  target: 'event',
  variants: onDelivery({}),
  unknownOutcome: () => true,
  async inject(context) {
    const overtaken = await within(LONGEST_MS, acceptedAgain(context));
    const answer = await context.delivery.forward();
    if (answer)
      context.fired(overtaken ? 'it arrived after its own retry' : `it arrived ${LONGEST_MS} ms late`);
    else context.unreachable();
    return answer;
  },
};
