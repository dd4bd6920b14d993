import type { FaultKind } from '../fault-kind.js';
import { onPublish } from './event-kind.js';

/** SIGKILL between publishing an event and marking it. */
export const relayKill: FaultKind = {
  name: 'relay-kill',
  target: 'event',
  variants: onPublish(),
  unknownOutcome: () => true,
  exclusive: true,
  async inject(context) {
    const { relay } = context;
    const answer = await context.delivery.forward();
    if (!relay || answer?.result !== 'accepted') return (context.unreachable(), answer);
    await relay.kill();
    context.fired('the relay died of SIGKILL before it heard the acknowledgement');
    context.later(() => relay.start());
    return answer;
  },
};
