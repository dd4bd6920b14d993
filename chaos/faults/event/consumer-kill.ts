import { within } from '../../core/wait.js';
import type { FaultKind } from '../fault-kind.js';
import { onDelivery } from './event-kind.js';

/** A consumer that acknowledges first commits a little later. */
const COMMIT_MS = 2000;

export const consumerKill: FaultKind = {
  name: 'consumer-kill',
  description: "The consumer is killed just before or just after it commits an event's effect.",
  target: 'event',
  variants: onDelivery({ side: 'before' }, { side: 'after' }),
  unknownOutcome: ({ side }) => side === 'after',
  exclusive: true,
  async inject(context) {
    const { consumer } = context;
    const { died, spare } = await consumer.dieAtCommit(context.fault.side!);
    const answer = context.delivery.forward();
    context.later(async () => {
      // A log's record is not answered until the next consumer has come to it.
      await Promise.race([answer, died]);
      if (!(await within(COMMIT_MS, died)) && (await spare())) return context.unreachable();
      context.fired(`the consumer died of SIGKILL ${context.fault.side} its commit`);
      await consumer.start();
    });
    return answer;
  },
};
