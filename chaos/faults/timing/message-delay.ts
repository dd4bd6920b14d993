import type { FaultKind } from '../fault-kind.js';
import { holdMessage, LAST } from './hold-message.js';

export const messageDelay: FaultKind = {
  name: 'message-delay',
  description:
    'A signal or an update arrives late: during a later activity, after a timer, or after the end.',
  target: 'message',
  variants: ({ type }) => (type === 'signal' || type === 'update' ? [{ mode: LAST }] : []),
  decisive: true,
  reorders: true,
  async inject(context) {
    const moment = await holdMessage(context);
    if (moment) context.fired(`it was sent on ${moment}`);
    else context.unreachable();
    await context.deliver();
  },
};
