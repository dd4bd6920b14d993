// Which of the faults that only some services commit could land, going by what the trials showed.
import { entriesOf, type Journal } from '../core/journal.js';
import { unique } from '../core/unique.js';
import type { Point } from '../core/plan.js';
import { FAULT_KINDS, PLACED_KINDS } from '../faults/kinds.js';
import { placesOf } from './places.js';

/** By kind. */
export function serviceChances(journals: Journal[]): Map<string, Point[]> {
  const places = journals.flatMap(placesOf);
  const retried = journals.flatMap((journal) => entriesOf(journal, 'offer').filter(({ onRetry }) => onRetry));
  const kinds = FAULT_KINDS.filter(({ name, service }) => PLACED_KINDS.includes(name) && !service?.universal);
  return new Map(
    kinds.map(({ name, variants }) => [
      name,
      [
        ...places.filter((place) => variants(place).length > 0),
        ...retried.filter(({ kind }) => kind === name),
      ].map(({ at }) => at),
    ]),
  );
}

/** As a suite's `faults` names them. */
export const namesOf = (points: Point[]): string[] =>
  unique(points.map(({ call, activity }) => call ?? activity));
