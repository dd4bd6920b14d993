import { within } from '../../core/wait.js';
import { HANG_TIMEOUT_MS, type FaultKind } from '../fault-kind.js';
import { onPublish } from './event-kind.js';

/** The broker, or an HTTP consumer, takes the event, and nothing that it says arrives: half-open connections. */
export const brokerCutoff: FaultKind = {
  name: 'broker-cutoff',
  description: 'The broker, or an HTTP consumer, takes an event, but its answer never arrives.',
  target: 'event',
  variants: onPublish(),
  unknownOutcome: () => true,
  exclusive: true,
  async inject(context) {
    const heals = await Promise.all(
      context.links.map((link) =>
        link.addToxic('downstream', { type: 'timeout', attributes: { timeout: 0 } }),
      ),
    );
    const answer = await context.delivery.forward();
    context.later(async () => {
      const closed = context.delivery.abandoned();
      const gaveUp = await within(HANG_TIMEOUT_MS, closed);
      // Removing the toxic closes the connections that are still open.
      await Promise.all(heals.map((heal) => heal()));
      if (gaveUp) context.fired('the relay heard nothing, and hung up');
      else if (await within(5000, closed))
        context.fired('the relay heard nothing until its connection closed');
    });
    return answer;
  },
};
