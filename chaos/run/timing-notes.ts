import { entriesOf, type Journal } from '../core/journal.js';
import { MOST_ALIKE, Races } from '../search/races.js';
import type { LoadedSuite } from '../suite/read-suite.js';

/** Which orders of events the search leaves out, going by the clean trials. */
export function timingNotes({ definition }: LoadedSuite, journals: Journal[]): string[] {
  const entries = journals.flatMap((journal) => journal.entries);
  const messages = entriesOf({ entries }, 'message').filter(({ at }) => at.event !== 'start');
  const resent = ['start-duplicate', ...(messages.length > 0 ? ['message-duplicate'] : [])];
  const off = resent.filter((kind) => !definition.faults?.[kind]);
  const branches = journals.flatMap((journal) => {
    const races = new Races(journal);
    return races.holdable.filter((each) => races.beside(each).length > 0);
  });
  const many = new Set(
    [...messages, ...branches].flatMap(({ at }) => (at.occurrence > MOST_ALIKE + 1 ? at.activity : [])),
  );
  return [
    off.length > 0 &&
      `Resending is off. If your callers may send twice, turn on in faults: ${off.join(', ')}.`,
    many.size > 0 &&
      `Only the first ${MOST_ALIKE} and the last of each of these were reordered: ${[...many].join(', ')}.`,
    definition.together &&
      !definition.invariants &&
      'With no invariants of its own, the suite does not judge the data that two sagas share.',
  ].filter((note) => typeof note === 'string');
}
