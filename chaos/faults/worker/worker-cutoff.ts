import { poll } from '../../core/wait.js';
import { SHORT_TIMEOUT_MS, type FaultKind } from '../fault-kind.js';

export const workerCutoff: FaultKind = {
  name: 'worker-cutoff',
  description: 'The worker loses its connection to Temporal just as it has a result to report.',
  target: 'worker',
  variants: ({ type }) => (type === 'after' ? [{ side: 'after' }] : []),
  unknownOutcome: () => true,
  ignoresInput: () => true,
  timeoutMs: SHORT_TIMEOUT_MS,
  async inject(context) {
    const before = await context.attemptState();
    if (!before) return context.unreachable();

    const cut = await context.worker.cutOff();
    context.later(async () => {
      const gaveUp = await poll(60_000, async () => (await context.attemptState()) !== before);
      if (gaveUp && !cut.heard()) context.fired('Temporal gave up on the attempt, unheard');
      await cut.heal();
    });
  },
};
