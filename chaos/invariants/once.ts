import { byOperation } from '../core/effects.js';
import type { Breach } from '../core/verdict.js';
import type { Invariant } from './invariant.js';

export const once: Invariant = {
  name: 'once',
  needs: ['effects', 'events'],
  explains: ['atomic', 'honest', 'recovers', 'own'],
  check({ effects = [], events = [], steps, repeated }) {
    const breaches: Breach[] = [];
    // Effects that were inferred come with `repeated`, and prove no duplicate.
    for (const rows of byOperation(repeated ? [] : effects)) {
      for (const type of ['done', 'undone']) {
        const repeats = rows.filter((row) => row.type === type);
        if (repeats.length < 2) continue;
        const { step, operation } = rows[0]!;
        const activity = type === 'done' ? step : (steps[step] ?? `undoing ${step}`);
        const details = repeats.flatMap(({ detail }) => detail ?? []).join(' + ');
        breaches.push({
          title: `${activity} had its effect more than once`,
          expected: `1 effect${operation ? ` for ${operation}` : ''}`,
          observed: `${repeats.length}${details && ` (${details})`}`,
          cause: activity,
        });
      }
    }
    for (const { applied, consumer } of events) {
      for (const event of new Set(applied)) {
        const times = applied.filter((each) => each === event).length;
        if (times < 2) continue;
        const title = `the event ${event} was applied more than once${consumer ? ` by ${consumer}` : ''}`;
        breaches.push({ title, expected: '1 time', observed: `${times}`, cause: `event/${consumer ?? ''}` });
      }
    }
    return breaches;
  },
};
