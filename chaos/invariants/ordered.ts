import { entriesOf } from '../core/journal.js';
import type { Events } from '../core/ledger.js';

import type { Invariant } from './invariant.js';
import { list } from './wording.js';

/** Each key whose events were first applied in another order than their own. A repeat is for `once` to report. */
export function misordered({
  applied,
  sequences = [],
}: Events): { expected: string[]; observed: string[] }[] {
  return sequences.flatMap((sequence) => {
    const expected = [...new Set(sequence)].filter((event) => applied.includes(event));
    const observed = [...new Set(applied)].filter((event) => sequence.includes(event));
    return observed.every((event, index) => event === expected[index]) ? [] : { expected, observed };
  });
}

export const ordered: Invariant = {
  name: 'ordered',
  description: 'The consumer applies the events of one key in the order in which they were committed.',
  conclusive: true,
  evidence: ({ events = [] }) => ({
    ordered:
      events.some(({ sequences }) => sequences?.some(({ length }) => length > 1)) ||
      'needs sequences of two events or more',
  }),
  needs: ['events'],
  check: ({ events = [] }) =>
    events.flatMap((reading) =>
      misordered(reading).map(({ expected, observed }) => ({
        title: `${reading.consumer ?? 'the consumer'} applied one key's events out of order`,
        expected: list(expected),
        observed: list(observed),
        cause: reading.consumer ?? 'events',
      })),
    ),
  // A relay that has given up on a slow delivery sends it again, although that is accepted in the end.
  explain: ({ journal, breach: { expected, observed } }) => ({
    result: `The events were committed in the order ${expected}, but applied in the order ${observed}.`,
    why: entriesOf(journal, 'event-answered').some(
      ({ at, result }) => result !== 'accepted' || at.attempt > 1,
    )
      ? 'An event that waits for its retry does not hold back the later events of its key, so they overtake it.'
      : 'Events of one key are sent or handled side by side, or one counts as sent before it is acknowledged, so a slow one is overtaken.',
    fix: 'Send an event only when every earlier event of its key has been acknowledged, including one that is waiting for a retry. Events of other keys need not wait.',
  }),
};
