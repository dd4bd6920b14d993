import type { FaultKind } from '../fault-kind.js';
import { lostReply } from '../network/toxic-kind.js';
import { onDelivery } from './event-kind.js';

export const eventDrop: FaultKind = {
  name: 'event-drop',
  description: "The delivery of an event is lost, or the consumer's acknowledgement is.",
  target: 'event',
  variants: onDelivery({ side: 'request' }, { side: 'request', outage: true }, { side: 'reply' }),
  unknownOutcome: lostReply,
  async inject(context) {
    if (!lostReply(context.fault)) context.fired('the delivery never reached the consumer');
    else if (await context.delivery.forward())
      context.fired("the consumer's answer never reached the sender");
    return undefined;
  },
};
