import { entriesOf } from '../journal.js';
import { sameOccurrence } from '../plan.js';
import { within } from '../wait.js';
import type { FaultKind } from './fault-kind.js';

const HOLD_MS = 250;

/**
 * Each delivery of an event is held and then lost, until a later event has overtaken it or has had every
 * chance to. Holding alone would miss a relay that lets the next event go only while this one backs off.
 */
export const eventReorder: FaultKind = {
  name: 'event-reorder',
  variants: ({ type, followed }) => (type === 'deliver' && followed ? [{}] : []),
  persists: true,
  async intercept(hit) {
    const { recorder, at, fault } = hit;
    const overtaker = (): string | undefined => {
      const arrivals = entriesOf(recorder, 'event').filter((entry) => entry.at.event === 'deliver');
      const earlier = arrivals.slice(0, arrivals.findIndex((entry) => sameOccurrence(entry.at, at)) + 1);
      return entriesOf(recorder, 'event-answered').find(
        (entry) =>
          entry.at.event === 'deliver' &&
          entry.result === 'accepted' &&
          !earlier.some((each) => sameOccurrence(each.at, entry.at)),
      )?.at.activity;
    };

    // By the saga's end, all of its events have been committed.
    const lastChance = at.attempt > fault.at.attempt && (await within(0, hit.over));
    if (!overtaker())
      await within(
        HOLD_MS,
        recorder.next(() => overtaker() !== undefined),
      );
    if (!overtaker() && !lastChance) return undefined;

    hit.mend();
    const waited = `it failed ${at.attempt - fault.at.attempt} times, and the saga's later events waited`;
    hit.fired(overtaker() ? `${overtaker()} overtook it` : waited);
    return hit.passage.forward();
  },
};
