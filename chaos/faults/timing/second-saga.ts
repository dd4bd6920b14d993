import type { FaultKind } from '../fault-kind.js';

/** Its mode is the second saga's input. It also lands inside an attempt, between a call and a later write. */
export const secondSaga: FaultKind = {
  name: 'second-saga',
  description: 'A second saga works on the same data while the first is between two of its steps or calls.',
  target: 'timing',
  variants({ type, holdable, midway, writes, partners = [] }) {
    const edge = type === 'before' ? ({ side: type } as const) : midway && writes && {};
    return holdable && edge ? partners.map((mode) => ({ ...edge, mode })) : [];
  },
  decisive: true,
  reorders: true,
  async inject(context) {
    if (await context.runSecondSaga()) context.fired('the second saga ran meanwhile');
    else context.unreachable();
  },
};
