import { MAIL_CALL } from '../../core/mail.js';
import { MOST_INJECTIONS } from '../../core/plan.js';
import { isGrpcCall } from '../../protocols/http/http2.js';
import { HANG_TIMEOUT_MS, onceAndOutage, type FaultKind, type Place, type Variant } from '../fault-kind.js';
import { formName, type ReplyFault } from './reply-fault.js';

/** For a call on which the interceptor has not tried its faults. */
function untried({ everywhere, modes }: ReplyFault, place: Place): Variant[] {
  const { type, at } = place;
  if (!everywhere || !(type === 'http' || (type === 'http2' && isGrpcCall(at.call!)))) return [];
  const variant = { mode: modes?.[0] };
  return everywhere === 'outage' ? onceAndOutage(place, variant) : [variant];
}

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
    needs: fault.everywhere ? undefined : 'intercept',
    rewrites: true,
    repeats,
    variants: (place) => {
      // A mail's sender sees no HTTP reply.
      if (place.at.call === MAIL_CALL) return [];
      if (!place.fits?.length) return untried(fault, place);
      return modes.flatMap((mode) => {
        if (!place.fits!.includes(formName(name, mode))) return [];
        return endless || harmless ? [{ mode }] : onceAndOutage(place, { mode });
      });
    },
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
