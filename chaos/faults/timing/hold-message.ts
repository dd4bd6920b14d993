// The moments at which a message, or a copy of one, can arrive.
import { describePoint, type Fault } from '../../core/plan.js';
import { plural } from '../../core/printable.js';
import type { MessageContext } from '../contexts.js';

/** A saga that sets timer after timer would never let a hold end. */
export const MOST_TIMERS = 25;

/** A mode: the message comes as late as it can. The search learns the moments before that from its trial. */
export const LAST = 'last';

/** A mode: the message comes while the saga waits, after so many timers. */
export const afterTimers = (count: number): string => `timers-${count}`;

export function timersBefore({ mode }: Fault): number {
  return Number(/^timers-(\d+)$/.exec(mode ?? '')?.[1] ?? MOST_TIMERS);
}

/** Resolves at the fault's moment, with that moment in words. Nothing if the saga never came to it. */
export async function holdMessage(context: MessageContext): Promise<string | undefined> {
  const { until, mode } = context.fault;
  const most = timersBefore(context.fault);
  const { idle, reached, timers } = await context.hold({ outlasts: (_, passed) => passed < most });
  if (until) return reached ? `during ${describePoint(until)}` : undefined;
  if (!idle || (mode !== LAST && timers < most)) return undefined;
  return timers > 0 ? `after ${plural(timers, 'timer')}` : 'once nothing else could happen';
}
