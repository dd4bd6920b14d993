import type { FaultKind, Variant } from '../fault-kind.js';
import { lostReply } from '../network/toxic-kind.js';
import { onDelivery } from './event-kind.js';

const LOST: Variant[] = [{ side: 'request' }, { side: 'request', outage: true }];

export const eventDrop: FaultKind = {
  name: 'event-drop',
  description: "The delivery of an event is lost, or the consumer's acknowledgement is.",
  target: 'event',
  // In a log, the next acknowledgement covers one that was lost, so nothing would come of it.
  variants: (place) => (place.log ? onDelivery(...LOST) : onDelivery(...LOST, { side: 'reply' }))(place),
  unknownOutcome: lostReply,
  async inject(context) {
    if (!lostReply(context.fault)) context.fired('the delivery never reached the consumer');
    else if ((await context.delivery.forward()) && !context.log)
      context.fired("the consumer's answer never reached the sender");
    return undefined;
  },
};
