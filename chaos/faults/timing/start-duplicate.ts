import type { FaultKind } from '../fault-kind.js';

export const startDuplicate: FaultKind = {
  name: 'start-duplicate',
  description: 'The workflow is started again with the same id, while it is open or after it has closed.',
  target: 'start',
  variants: ({ type }) => (type === 'start' ? [{ mode: 'open' }, { mode: 'closed' }] : []),
  repeats: true,
  optIn: () => true,
  async inject(context) {
    const began = await context.resend(context.fault.mode === 'open' ? 'open' : 'closed');
    if (began === undefined) context.unreachable();
    else context.fired(began ? 'a second run began' : 'Temporal began no second run');
  },
};
