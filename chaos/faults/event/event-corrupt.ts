import type { FaultKind } from '../fault-kind.js';

/** More than any bounded policy spends on one bad event. */
const MOST_DELIVERIES = 50;

/** An event's data drifts on every delivery, until it is a dead letter and is redriven. */
export const eventCorrupt: FaultKind = {
  name: 'event-corrupt',
  variants: ({ drifts = [] }) => drifts.map((mode) => ({ mode })),
  persists: true,
  async intercept(hit) {
    const { at, fault, delivery } = hit;
    const drifted = hit.drifts?.get(fault.mode ?? '');
    if (!drifted) hit.moot();
    if (at.attempt - fault.at.attempt === MOST_DELIVERIES) {
      hit.recorder.add({ type: 'event-stuck', event: at.activity, deliveries: MOST_DELIVERIES });
      hit.heal();
      return delivery.forward();
    }
    const answer = await delivery.forward(drifted);
    if (answer && drifted) hit.fired(`the consumer was given data with a drifted ${fault.mode}`);
    return answer;
  },
};
