import type { FaultKind } from '../fault-kind.js';

/** Its mode is the name of one of the suite's changes. No code can close the gap inside an attempt, so it never lands there. */
export const worldChange: FaultKind = {
  name: 'world-change',
  description:
    'Something outside the saga changes, as the suite describes, before an attempt or during a timer.',
  target: 'world',
  variants({ type, changes = [] }) {
    if (type === 'timer') return changes.map((mode) => ({ mode }));
    return type === 'before' ? changes.map((mode) => ({ side: type, mode })) : [];
  },
  decisive: true,
  reorders: true,
  async inject(context) {
    if (await context.change(context.fault.mode ?? '')) context.fired('the change was made');
    else context.unreachable();
  },
};
