import { entriesOf } from '../../core/journal.js';
import type { Recorder } from '../../core/recorder.js';
import type { LiveCall } from '../live-call.js';
import type { Suspect } from './suspect.js';

/** How long a service is given for a request whose caller has left, where its answer cannot be seen. */
export const LINGER_MS = 2000;

/** Resolves when the call ends, to whether its caller got an answer. */
export async function wasAnswered(call: LiveCall, recorder: Recorder): Promise<boolean> {
  await call.ended.promise;
  const end = recorder.entries.findLast((entry) => entry.type === 'call-ended' && entry.at === call.at);
  return end?.type === 'call-ended' && end.error === undefined;
}

/** A service goes on with a request that its caller has given up, so what counts is the service's end of it. */
export function requestState(call: LiveCall, recorder: Recorder): Suspect['state'] {
  let overAt = Infinity;
  void wasAnswered(call, recorder).then(
    (answered) => (overAt = answered ? 0 : performance.now() + LINGER_MS),
  );
  return () => {
    const { info, link, interceptor } = call;
    if (link?.tap.trace.received.bytes === 0 && overAt > 0) return 'held';
    if (overAt === 0 || entriesOf(recorder, 'exchange').some(({ at }) => at === call.at)) return 'over';
    // With TLS or HTTP/2, the service sends bytes that are no answer.
    if (link && info.protocol === 'http' && !info.secure)
      return link.tap.trace.sent.bytes > 0 ? 'over' : 'open';
    return !interceptor && performance.now() > overAt ? 'over' : 'open';
  };
}
