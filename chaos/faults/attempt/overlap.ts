import { nextAttempt, SHORT_TIMEOUT_MS, type FaultKind } from '../fault-kind.js';

/** An attempt stalls past its time-out, and then runs side by side with its own retry. */
export const overlap: FaultKind = {
  name: 'overlap',
  variants: ({ type, retries }) => (type === 'before' && retries ? [{ side: 'before' }] : []),
  unknownOutcome: () => true,
  timeoutMs: SHORT_TIMEOUT_MS,
  async strike(hit) {
    const retry = await nextAttempt(hit);
    if (retry) hit.fired('it ran beside its retry');
    else hit.moot();
  },
};
