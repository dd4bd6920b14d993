import type { FaultKind } from '../fault-kind.js';
import { holdMessage, LAST } from './hold-message.js';

export const messageDuplicate: FaultKind = {
  name: 'message-duplicate',
  description: 'A signal or an update is sent twice, and the copy arrives at once or later.',
  target: 'message',
  variants: ({ type }) =>
    type === 'signal' || type === 'update' ? [{ mode: 'at-once' }, { mode: LAST }] : [],
  repeats: true,
  optIn: () => true,
  async inject(context) {
    if (context.fault.mode === 'at-once') {
      // The copy is on its way before the sender can send anything else.
      await Promise.all([context.deliver(), context.resend()]);
      return context.fired('the copy was sent with the first');
    }
    const [, moment] = await Promise.all([context.deliver(), holdMessage(context)]);
    if (!moment) return context.unreachable();
    context.fired(`the copy was sent ${moment}`);
    await context.resend();
  },
};
