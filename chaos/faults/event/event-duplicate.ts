import { entriesOf } from '../../core/journal.js';
import { poll } from '../../core/wait.js';
import type { FaultKind } from '../fault-kind.js';
import { onDelivery } from './event-kind.js';

const QUIET_MS = 150;

/** A second copy arrives together with the first, or late, after the saga's other events. */
export const eventDuplicate: FaultKind = {
  name: 'event-duplicate',
  variants: onDelivery({ mode: 'together' }, { mode: 'late' }),
  unknownOutcome: () => true,
  intercept(hit) {
    const { delivery, recorder } = hit;
    const first = delivery.forward();
    const quiet = (): boolean =>
      recorder.quietMs > QUIET_MS &&
      entriesOf(recorder, 'event').length === entriesOf(recorder, 'event-answered').length;

    hit.later(async () => {
      if (hit.fault.mode === 'late') await hit.over.then(() => poll(5000, quiet));
      if ((await Promise.all([first, delivery.forward()])).every(Boolean))
        hit.fired('the consumer answered two copies');
      // Another fault has cut the connection that the copy was to travel on.
      else if (entriesOf(recorder, 'fault-struck').some(({ at }) => at !== hit.at)) hit.moot();
    });
    return first;
  },
};
