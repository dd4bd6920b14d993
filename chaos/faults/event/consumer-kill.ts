import { within } from '../../core/wait.js';
import type { FaultKind } from '../fault-kind.js';
import { onDelivery } from './event-kind.js';

/** A consumer that acknowledges first commits a little later. */
const COMMIT_MS = 2000;

/** SIGKILL in the handler, just before or just after its first commit. */
export const consumerKill: FaultKind = {
  name: 'consumer-kill',
  variants: onDelivery({ side: 'before' }, { side: 'after' }),
  unknownOutcome: ({ side }) => side === 'after',
  exclusive: true,
  async intercept(hit) {
    const { consumer } = hit.path;
    const { died, spare } = await consumer.dieAtCommit(hit.fault.side!);
    const answer = await hit.delivery.forward();
    hit.later(async () => {
      if (!(await within(COMMIT_MS, died)) && (await spare())) return hit.moot();
      hit.fired(`the consumer died of SIGKILL ${hit.fault.side} its commit`);
      await consumer.start();
    });
    return answer;
  },
};
