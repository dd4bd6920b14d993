import { HANG_TIMEOUT_MS } from '../fault-kind.js';
import { breaking, lostReply, swallowed, toxicKind } from './toxic-kind.js';

/** A half-open connection: bytes vanish, and nobody closes. */
export const timeout = toxicKind({
  name: 'timeout',
  description: 'The request or the reply vanishes, and the connection stays open.',
  variants(place) {
    if (place.commits === undefined) return breaking(place);
    // Short of a commit, the lost reply is the harder case: the statement has taken its locks.
    return place.commits ? [{ side: 'request' }, { side: 'reply' }] : [{ side: 'reply' }];
  },
  unknownOutcome: lostReply,
  timeoutMs: HANG_TIMEOUT_MS,
  toxic: { type: 'timeout', attributes: { timeout: 0 } },
  symptom: (ends) => swallowed(ends) && `${ends.from.sent.bytes} bytes vanished`,
});
