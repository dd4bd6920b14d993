import { MOST_INJECTIONS } from '../../core/plan.js';
import { HANG_TIMEOUT_MS, onceAndOutage, type FaultKind } from '../fault-kind.js';
import { formName, type ReplyFault } from './reply-fault.js';

/** One of the interceptor's faults, as a kind for the search. */
export function replyKind(fault: ReplyFault): FaultKind {
  const {
    name,
    modes = [undefined],
    unknownOutcome,
    endless,
    harmless,
    stalls,
    undetectable,
    repeats,
  } = fault;
  return {
    name,
    description: fault.description,
    target: 'call',
    needs: 'intercept',
    repeats,
    variants: (place) =>
      modes.flatMap((mode) => {
        if (!place.fits?.includes(formName(name, mode))) return [];
        return endless || harmless ? [{ mode }] : onceAndOutage(place, { mode });
      }),
    unknownOutcome: () => unknownOutcome === true,
    ...(endless && { decisive: true, endless }),
    ...(stalls && { timeoutMs: HANG_TIMEOUT_MS }),
    ...(undetectable && { optIn: () => true }),
    inject(context) {
      // Faults are finite, even for a caller that never gives up.
      if (context.injections > MOST_INJECTIONS) return;
      context.rewriteReply((exchange) => fault.rewrite(exchange, context.fault.mode));
    },
  };
}
