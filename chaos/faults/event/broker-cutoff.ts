import { within } from '../../core/wait.js';
import { HANG_TIMEOUT_MS, type FaultKind } from '../fault-kind.js';
import { onPublish } from './event-kind.js';

/** The broker, or an HTTP consumer, takes the event, and nothing that it says arrives: half-open connections. */
export const brokerCutoff: FaultKind = {
  name: 'broker-cutoff',
  variants: onPublish(),
  unknownOutcome: () => true,
  exclusive: true,
  async intercept(hit) {
    const heals = await Promise.all(
      hit.path.links.map((link) =>
        link.addToxic('downstream', { type: 'timeout', attributes: { timeout: 0 } }),
      ),
    );
    const answer = await hit.delivery.forward();
    hit.later(async () => {
      const closed = hit.delivery.abandoned();
      const gaveUp = await within(HANG_TIMEOUT_MS, closed);
      // Removing the toxic closes the connections that are still open.
      await Promise.all(heals.map((heal) => heal()));
      if (gaveUp) hit.fired('the relay heard nothing, and hung up');
      else if (await within(5000, closed)) hit.fired('the relay heard nothing until its connection closed');
    });
    return answer;
  },
};
