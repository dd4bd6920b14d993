import type { FaultKind } from '../fault-kind.js';

/** More than any bounded policy spends on one bad event. */
const MOST_DELIVERIES = 50;

export const eventCorrupt: FaultKind = {
  name: 'event-corrupt',
  description: "An event's data is corrupted on every delivery, until the event becomes a dead letter.",
  target: 'event',
  variants: ({ drifts = [] }) => drifts.map((mode) => ({ mode })),
  persists: true,
  async inject(context) {
    const { at, fault, delivery } = context;
    const drifted = context.drifts?.get(fault.mode ?? '');
    if (!drifted) context.unreachable();
    if (at.attempt - fault.at.attempt === MOST_DELIVERIES) {
      context.stuck(MOST_DELIVERIES);
      context.heal();
      return delivery.forward();
    }
    const answer = await delivery.forward(drifted);
    if (answer && drifted) context.fired(`the consumer was given data with a drifted ${fault.mode}`);
    return answer;
  },
};
