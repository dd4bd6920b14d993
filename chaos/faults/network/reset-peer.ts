import { breaking, lostReply, swallowed, toxicKind } from './toxic-kind.js';

export const resetPeer = toxicKind({
  name: 'reset-peer',
  description: 'The connection is reset, so that either the request or the reply is lost.',
  variants(place) {
    if (place.commits === undefined) return breaking(place);
    // Short of a commit, a lost request and a lost reply both end in a rollback.
    return place.commits ? [{ side: 'request' }, { side: 'reply' }] : [{ side: 'request' }];
  },
  unknownOutcome: lostReply,
  toxic: { type: 'reset_peer', attributes: { timeout: 0 } },
  symptom: (ends) =>
    swallowed(ends) &&
    ends.caller.closed?.by === 'peer' &&
    `the caller got ${ends.caller.closed.code ?? 'a close'}`,
});
