import { entriesOf } from '../../core/journal.js';
import type { Recorder } from '../../core/recorder.js';
import type { LiveCall } from '../live-call.js';
import type { Suspect } from './suspect.js';

/** How long a service is given for a request whose caller has left, where its answer cannot be seen. */
export const LINGER_MS = 1000;

/** Resolves when the call ends. `lost`: its worker will say nothing more of it. */
export async function endOf(call: LiveCall, recorder: Recorder): Promise<'answered' | 'failed' | 'lost'> {
  await call.ended.promise;
  const end = recorder.entries.findLast((entry) => entry.type === 'call-ended' && entry.at === call.at);
  if (end?.type !== 'call-ended') return 'lost';
  return end.error === undefined ? 'answered' : 'failed';
}

/** A service goes on with a request that its caller has given up, so what counts is the service's end of it. */
export function requestState(call: LiveCall, recorder: Recorder): Suspect['state'] {
  let end: { how: string; at: number } | undefined;
  let sentBytes = 1;
  void endOf(call, recorder).then((how) => (end = { how, at: performance.now() }));
  void call.traced.promise.then((trace) => (sentBytes = trace?.sent.bytes || 1));
  return () => {
    const { info, link, interceptor } = call;
    if (end?.how === 'answered') return 'over';
    // HTTP/2 is read at the caller's end. On it and on TLS, the service also sends bytes that are no answer.
    const isRead = info.protocol === 'http' && interceptor !== undefined;
    const isPlain = isRead || (info.protocol === 'http' && !info.secure);
    if (isRead && entriesOf(recorder, 'exchange').some(({ at }) => at === call.at)) return 'over';
    const trace = link?.tap.trace;
    if (trace && isPlain && trace.sent.bytes > 0) return 'over';
    if (trace && trace.received.bytes < (isPlain ? sentBytes : 1)) return 'held';
    const answerWillShow = trace ? isPlain : isRead && end?.how === 'failed';
    return end && !answerWillShow && performance.now() > end.at + LINGER_MS ? 'over' : 'open';
  };
}
