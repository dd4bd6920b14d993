import { entriesOf } from '../../core/journal.js';
import { poll } from '../../core/wait.js';
import type { FaultKind } from '../fault-kind.js';
import { onDelivery } from './event-kind.js';

const QUIET_MS = 150;

export const eventDuplicate: FaultKind = {
  name: 'event-duplicate',
  description: "An event is delivered twice, either at once or after the saga's other events.",
  target: 'event',
  variants: onDelivery({ mode: 'together' }, { mode: 'late' }),
  unknownOutcome: () => true,
  inject(context) {
    const { delivery, journal } = context;
    const first = delivery.forward();
    const quiet = (): boolean =>
      journal.quietMs > QUIET_MS &&
      entriesOf(journal, 'event').length === entriesOf(journal, 'event-answered').length;

    context.later(async () => {
      if (context.fault.mode === 'late') await context.over.then(() => poll(5000, quiet));
      if ((await Promise.all([first, delivery.forward()])).every(Boolean))
        context.fired('the consumer answered two copies');
      // Another fault has cut the connection that the copy was to travel on.
      else if (entriesOf(journal, 'fault-struck').some(({ at }) => at !== context.at)) context.unreachable();
    });
    return first;
  },
};
