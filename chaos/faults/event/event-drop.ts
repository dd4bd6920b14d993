import type { FaultKind } from '../fault-kind.js';
import { lostReply } from '../network/toxic-kind.js';
import { onDelivery } from './event-kind.js';

/** A delivery is lost, or its acknowledgement. */
export const eventDrop: FaultKind = {
  name: 'event-drop',
  variants: onDelivery({ side: 'request' }, { side: 'request', outage: true }, { side: 'reply' }),
  unknownOutcome: lostReply,
  async intercept(hit) {
    if (!lostReply(hit.fault)) hit.fired('the delivery never reached the consumer');
    else if (await hit.delivery.forward()) hit.fired("the consumer's answer never reached the sender");
    return undefined;
  },
};
