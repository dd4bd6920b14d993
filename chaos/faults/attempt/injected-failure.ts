import { INJECTED } from '../../core/attempt.js';
import { TIME_OUT } from '../../core/plan.js';
import { poll } from '../../core/wait.js';
import type { AttemptContext } from '../contexts.js';

/** Has the worker keep the attempt's result to itself. */
async function injectTimeOut(context: AttemptContext): Promise<void> {
  const before = await context.attemptState();
  if (!before) return context.unreachable();
  context.order('time-out');
  let over = false;
  void context.over.then(() => (over = true));
  context.later(async () => {
    const gaveUp = async (): Promise<boolean> => (await context.attemptState()) !== before;
    await poll(Infinity, () => over || gaveUp());
    if (await gaveUp()) context.fired('Temporal gave up on the attempt, unanswered');
    else context.unreachable();
  });
}

/** Has the worker report a failure in place of the attempt's own result. */
export async function injectFailure(context: AttemptContext, directive: 'fail' | 'refuse'): Promise<void> {
  const { mode, failure } = context.fault;
  if (mode === TIME_OUT) return injectTimeOut(context);
  context.order(failure ?? directive);
  const ended = context.attemptEnds('attempt-ended');
  context.later(async () => {
    const entry = await ended;
    if (entry?.error?.startsWith(failure?.message ?? INJECTED))
      context.fired(`the attempt ended as ${entry.result}`);
  });
}
