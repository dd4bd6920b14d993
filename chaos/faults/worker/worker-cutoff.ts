import { poll } from '../../core/wait.js';
import { SHORT_TIMEOUT_MS, type FaultKind } from '../fault-kind.js';

export const workerCutoff: FaultKind = {
  name: 'worker-cutoff',
  description: 'The worker loses its connection to Temporal just as it has a result to report.',
  target: 'worker',
  variants: ({ type }) => (type === 'after' ? [{ side: 'after' }] : []),
  unknownOutcome: () => true,
  timeoutMs: SHORT_TIMEOUT_MS,
  async inject(context) {
    const before = await context.attemptState();
    if (!before) return context.unreachable();

    const link = context.worker.engineLink!;
    const heal = await link.addToxic('upstream', { type: 'reset_peer', attributes: { timeout: 0 } });
    // The toxic spares idle connections, and Temporal would hand the retry to their polls.
    link.tap.hangUp();
    const received = link.tap.trace.received.bytes;

    context.later(async () => {
      const gaveUp = await poll(60_000, async () => (await context.attemptState()) !== before);
      if (gaveUp && link.tap.trace.received.bytes === received)
        context.fired('Temporal gave up on the attempt, unheard');
      await heal();
    });
  },
};
