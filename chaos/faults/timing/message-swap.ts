import { within } from '../../core/wait.js';
import type { FaultKind } from '../fault-kind.js';

/** The mode in which the first message follows the second at once. In the other, the saga first acts on the second. */
const AT_ONCE = 'at-once';

/** Only a signal can be held behind its sender's back, as the answer to an update comes from the workflow. */
export const messageSwap: FaultKind = {
  name: 'message-swap',
  description: 'Two messages arrive in the wrong order, although their sender awaited each.',
  target: 'message',
  variants: ({ type, followed }) =>
    type === 'signal' && followed ? [{ mode: AT_ONCE }, { mode: 'late' }] : [],
  optIn: () => true,
  async inject(context) {
    const { overtaken } = context;
    context.acknowledge();
    await context.hold({ listens: true, unless: context.fault.mode === AT_ONCE ? overtaken : undefined });
    // The next message may itself wait for what this one sets off.
    if (await within(0, overtaken)) context.fired('it arrived after the message that was sent next');
    else context.unreachable();
    await context.deliver();
  },
};
