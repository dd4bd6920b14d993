import type { FaultKind } from '../fault-kind.js';

/** Held before its code, an attempt finishes after all other branches. Held after it, a message can overtake its result. */
export const slowAttempt: FaultKind = {
  name: 'slow-attempt',
  description: 'An attempt, or its result, is so slow that other branches and messages overtake it.',
  target: 'timing',
  variants({ type, holdable, concurrent, beforeMessage }) {
    if (type === 'before' && holdable && concurrent) return [{ side: type }];
    return type === 'after' && holdable && beforeMessage ? [{ side: type }] : [];
  },
  decisive: true,
  reorders: true,
  async inject(context) {
    const { idle } = await context.hold({ listens: context.fault.side === 'after' });
    if (idle) context.fired('it was held until nothing else could happen without it');
    else context.unreachable();
  },
};
