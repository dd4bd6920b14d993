import type { FaultKind } from '../fault-kind.js';
import { onPublish } from './event-kind.js';

/** SIGKILL between publishing an event and marking it. */
export const relayKill: FaultKind = {
  name: 'relay-kill',
  variants: onPublish(),
  unknownOutcome: () => true,
  exclusive: true,
  async intercept(hit) {
    const { relay } = hit;
    const answer = await hit.delivery.forward();
    if (!relay || answer?.result !== 'accepted') return (hit.moot(), answer);
    await relay.kill();
    hit.fired('the relay died of SIGKILL before it heard the acknowledgement');
    hit.later(() => relay.start());
    return answer;
  },
};
