import { plural } from '../../core/printable.js';
import { edges, type FaultKind } from '../fault-kind.js';
import { MOST_TIMERS } from './hold-message.js';

export const timerFirst: FaultKind = {
  name: 'timer-first',
  description:
    'An activity takes so long that a timer fires first, as its retry policy and its time-outs allow.',
  target: 'timing',
  variants(place) {
    const { holdable, timers = 0 } = place;
    const modes = [{}, { mode: 'all' }].slice(0, holdable ? timers : 0);
    return edges(place).flatMap((edge) => modes.map((mode) => ({ ...edge, ...mode })));
  },
  decisive: true,
  reorders: true,
  async inject(context) {
    const most = context.fault.mode === 'all' ? MOST_TIMERS : 1;
    const { timers } = await context.hold({
      outlasts: (timerMs, passed) => passed < most && timerMs < context.leftMs(),
    });
    if (timers > 0) context.fired(`${plural(timers, 'timer')} fired before it ended`);
    else context.unreachable();
  },
};
