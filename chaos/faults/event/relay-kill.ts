import type { FaultKind } from '../fault-kind.js';
import { onPublish } from './event-kind.js';

export const relayKill: FaultKind = {
  name: 'relay-kill',
  description: 'The relay is killed after it has published an event, and before it has marked it as sent.',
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
