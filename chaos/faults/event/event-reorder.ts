import { setTimeout as sleep } from 'node:timers/promises';
import { entriesOf } from '../../core/journal.js';
import { sameOccurrence } from '../../core/plan.js';
import { within } from '../../core/wait.js';
import type { FaultKind } from '../fault-kind.js';

const HOLD_MS = 250;
/** A saga that does nothing over this many deliveries may be waiting for the event itself. */
const IDLE_DELIVERIES = 6;

/**
 * Each delivery of an event is held and then lost, until all later events have had their chance to overtake
 * it; the first that does may rightly be another key's. Holding it alone would miss a relay that lets the next
 * event go only while this one backs off.
 */
export const eventReorder: FaultKind = {
  name: 'event-reorder',
  description: 'The deliveries of one event fail until later events have had the chance to overtake it.',
  target: 'event',
  variants: ({ type, followed }) => (type === 'deliver' && followed ? [{}] : []),
  persists: true,
  async inject(context) {
    const { journal, at, fault } = context;
    const overtaker = (): string | undefined => {
      const arrivals = entriesOf(journal, 'event').filter((entry) => entry.at.event === 'deliver');
      const earlier = arrivals.slice(0, arrivals.findIndex((entry) => sameOccurrence(entry.at, at)) + 1);
      return entriesOf(journal, 'event-answered').find(
        (entry) =>
          entry.at.event === 'deliver' &&
          entry.result === 'accepted' &&
          !earlier.some((each) => sameOccurrence(each.at, entry.at)),
      )?.at.activity;
    };

    const since = journal.entries.findLastIndex(({ type }) => type.startsWith('attempt-'));
    const idle =
      entriesOf({ entries: journal.entries.slice(since + 1) }, 'fault-struck').length >= IDLE_DELIVERIES;
    // By the saga's end, all of its events have been committed.
    const lastChance = at.attempt > fault.at.attempt && (idle || (await within(0, context.over)));
    await sleep(HOLD_MS);
    if (!lastChance) return undefined;

    context.heal();
    const waited = `it failed ${at.attempt - fault.at.attempt} times, and the saga's later events waited`;
    context.fired(overtaker() ? `${overtaker()} overtook it` : waited);
    return context.delivery.forward();
  },
};
