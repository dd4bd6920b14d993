import { isDeepStrictEqual } from 'node:util';
import { entriesOf } from '../journal.js';
import type { Events } from '../journal.js';
import type { Breach, Invariant } from './invariant.js';
import { misordered } from './ordered.js';
import { list } from './standing.js';

export function lostEvents({ committed, applied, deadLettered = [] }: Events): string[] {
  return committed.filter((event) => !applied.includes(event) && !deadLettered.includes(event));
}

function check(reading: Events, redriven: boolean): Breach[] {
  const { committed, applied, deadLettered = [], state, consumer } = reading;
  const who = consumer ?? 'the consumer';
  const cause = (what: string): string => (consumer === undefined ? what : `${what}/${consumer}`);
  const compared = { expected: list(committed), observed: list(applied) };
  const lost = lostEvents(reading);
  const invented = applied.filter((event) => !committed.includes(event));

  const breaches = [
    lost.length > 0 && { title: `${list(lost)} never reached ${who}`, cause: cause('lost'), ...compared },
    invented.length > 0 && {
      title: `${list(invented)} was applied but never committed`,
      cause: cause('uncommitted'),
      ...compared,
    },
  ].filter((breach) => breach !== false);

  // Each of these accounts for a difference, and is reported in its own right.
  const explained =
    breaches.length > 0 || new Set(applied).size < applied.length || misordered(reading).length > 0;
  const due = redriven || deadLettered.length === 0;
  if (explained || !due || !state || isDeepStrictEqual(state.producer, state.consumer)) return breaches;
  return [
    {
      title: `the state of ${who} did not converge with the producer's${redriven ? ' after a redrive' : ''}`,
      expected: JSON.stringify(state.producer),
      observed: JSON.stringify(state.consumer),
      cause: cause('diverged'),
    },
  ];
}

export const delivered: Invariant = {
  name: 'delivered',
  needs: 'events',
  check: (journal) => [
    ...entriesOf(journal, 'event-stuck').map(({ event, deliveries }) => ({
      title: `a corrupt ${event} is retried for ever`,
      expected: 'a dead letter',
      observed: `${deliveries} deliveries, and no end`,
      cause: 'poison',
    })),
    ...(journal.events ?? []).flatMap((reading) => check(reading, entriesOf(journal, 'redriven').length > 0)),
  ],
};
