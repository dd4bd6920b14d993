import { nextAttempt, SHORT_TIMEOUT_MS, type FaultKind } from '../fault-kind.js';

export const overlap: FaultKind = {
  name: 'overlap',
  description: 'An attempt stalls past its time-out, and then runs side by side with its own retry.',
  target: 'attempt',
  variants: ({ type, retries }) => (type === 'before' && retries ? [{ side: 'before' }] : []),
  unknownOutcome: () => true,
  timeoutMs: SHORT_TIMEOUT_MS,
  async inject(context) {
    const retrying = nextAttempt(context);
    context.stall();
    const retry = await retrying;
    if (retry) context.fired('it ran beside its retry');
    else if (context.timeoutIsFinal)
      context.fired('the saga ended without it, as it left no time for a retry');
    else context.unreachable();
  },
};
