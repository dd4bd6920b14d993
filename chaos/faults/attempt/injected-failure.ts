import { INJECTED } from '../../worker/rpc.js';
import type { Hit } from '../fault-kind.js';

/** Has the worker report a failure in place of the attempt's own result. */
export function injectFailure(hit: Hit, directive: 'fail' | 'refuse'): void {
  hit.order(directive);
  const ended = hit.attemptEnds('attempt-ended');
  hit.later(async () => {
    const entry = await ended;
    if (entry?.error?.startsWith(INJECTED)) hit.fired(`the attempt ended as ${entry.result}`);
  });
}
