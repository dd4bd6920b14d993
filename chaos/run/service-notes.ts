import { wordsAt } from '../core/fault-settings.js';
import type { Journal } from '../core/journal.js';
import { namesOf, serviceChances } from '../search/service-chances.js';
import type { Suite } from '../suite/suite.js';

const MOST_NAMED = 4;

/** Where a fault of a service could apply and is off, and where it is on to no effect. */
export function serviceNotes({ faults = {}, changes, invariants }: Suite, journals: Journal[]): string[] {
  const notes = [...serviceChances(journals)].flatMap(([kind, points]) => {
    const off = points.filter((at) => !wordsAt(faults[kind] ?? false, at));
    const names = namesOf(off);
    const where = `${names.slice(0, MOST_NAMED).join(', ')}${names.length > MOST_NAMED ? ' and more' : ''}`;
    return [
      off.length > 0 &&
        `${kind} could apply and is off at: ${where}. If the service can do that, turn it on in faults.`,
      faults[kind] && off.length === points.length && `${kind} is on, but found no point.`,
    ];
  });
  const unjudged =
    changes &&
    !invariants &&
    'With no invariants of its own, the suite does not judge what a saga does about its changes.';
  return [...notes, unjudged].filter((note) => typeof note === 'string');
}
