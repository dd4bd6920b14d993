import type { Breach, Invariant } from './invariant.js';
import { list } from './standing.js';

export const delivered: Invariant = {
  name: 'delivered',
  needs: 'events',
  check({ events }) {
    if (!events) return [];
    const { committed, applied, deadLettered = [] } = events;
    const lost = committed.filter((event) => !applied.includes(event) && !deadLettered.includes(event));
    const invented = applied.filter((event) => !committed.includes(event));
    const compared = { expected: list(committed), observed: list(applied) };

    const breaches: Breach[] = [];
    if (lost.length > 0)
      breaches.push({ title: `${list(lost)} never reached the consumer`, cause: 'lost', ...compared });
    if (invented.length > 0) {
      breaches.push({
        title: `${list(invented)} was applied but never committed`,
        cause: 'uncommitted',
        ...compared,
      });
    }
    return breaches;
  },
};
