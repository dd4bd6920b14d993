import type { Events } from '../core/journal.js';
import { list } from './effect-summary.js';
import type { Invariant } from './invariant.js';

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
};
