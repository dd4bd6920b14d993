import { INJECTED } from '../../core/attempt.js';
import type { AttemptContext } from '../contexts.js';

/** Has the worker report a failure in place of the attempt's own result. */
export function injectFailure(context: AttemptContext, directive: 'fail' | 'refuse'): void {
  context.order(directive);
  const ended = context.attemptEnds('attempt-ended');
  context.later(async () => {
    const entry = await ended;
    if (entry?.error?.startsWith(INJECTED)) context.fired(`the attempt ended as ${entry.result}`);
  });
}
