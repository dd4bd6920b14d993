import type { HttpFault } from '../intercept/exchange.js';
import { formName } from '../intercept/http-faults.js';
import { MOST_STRIKES } from '../invariants/budget.js';
import { HANG_TIMEOUT_MS, onceAndOutage } from './fault-kind.js';
import type { FaultKind } from './fault-kind.js';

/** One of the interceptor's faults, as a kind for the search. */
export function intercepted(fault: HttpFault): FaultKind {
  const { name, modes = [undefined], unknownOutcome, endless, harmless, stalls, undetectable } = fault;
  return {
    name,
    needs: 'intercept',
    variants: (place) =>
      modes.flatMap((mode) => {
        if (!place.fits?.includes(formName(name, mode))) return [];
        return endless || harmless ? [{ mode }] : onceAndOutage(place, { mode });
      }),
    unknownOutcome: () => unknownOutcome === true,
    ...(endless && { decisive: true, endless }),
    ...(stalls && { timeoutMs: HANG_TIMEOUT_MS }),
    ...(undetectable && { optIn: () => true }),
    strike(hit) {
      // Faults are finite, even for a caller that never gives up.
      if (hit.strikes > MOST_STRIKES) return;
      hit.spoil({ ...hit, strike: (exchange) => fault.strike(exchange, hit.fault.mode) });
    },
  };
}
