import { entriesOf } from '../journal.js';
import { poll } from '../wait.js';
import { onDelivery } from './event-kind.js';
import type { FaultKind } from './fault-kind.js';

const QUIET_MS = 150;

/** A second copy arrives together with the first, or late, after the saga's other events. */
export const eventDuplicate: FaultKind = {
  name: 'event-duplicate',
  variants: onDelivery({ mode: 'together' }, { mode: 'late' }),
  unknownOutcome: () => true,
  intercept(hit) {
    const { passage, recorder } = hit;
    const first = passage.forward();
    const quiet = (): boolean =>
      recorder.quietMs > QUIET_MS &&
      entriesOf(recorder, 'event').length === entriesOf(recorder, 'event-answered').length;

    hit.later(async () => {
      if (hit.fault.mode === 'late') await hit.over.then(() => poll(5000, quiet));
      if ((await Promise.all([first, passage.forward()])).every(Boolean))
        hit.fired('the consumer answered two copies');
      // Another fault has cut the connection that the copy was to travel on.
      else if (entriesOf(recorder, 'fault-struck').some(({ at }) => at !== hit.at)) hit.moot();
    });
    return first;
  },
};
