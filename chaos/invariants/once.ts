import { byOperation } from '../core/effects.js';
import { withoutTrial } from '../core/journal.js';
import { plural } from '../core/printable.js';
import type { Breach } from '../core/verdict.js';
import { extraEvents, extraOperations } from './against-baseline.js';
import { list } from './effect-summary.js';
import { explainOnce } from './explain/explain-once.js';
import type { Invariant } from './invariant.js';
import { hasWrites, repeatedWrites } from './repeated-writes.js';

export const once: Invariant = {
  name: 'once',
  description: 'No step, compensation or event has its effect more than once.',
  conclusive: true,
  evidence(journal) {
    const { effects = [], events = [], repeated } = journal;
    const seen =
      (repeated ? hasWrites(journal) : effects.length > 0) ||
      events.some(({ applied }) => applied.length > 0);
    return { once: seen || 'needs effects' };
  },
  explains: ['atomic', 'honest', 'recovers', 'own'],
  check(journal) {
    const { effects = [], events = [], steps, repeated, baseline } = journal;
    const breaches: Breach[] = repeated ? repeatedWrites(journal) : [];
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
    for (const step of repeated ? [] : Object.keys(steps)) {
      const [most, seen] = extraOperations(journal, step) ?? [];
      if (!seen || breaches.some(({ cause }) => cause === step)) continue;
      const operations = effects.flatMap((row) =>
        row.step === step && row.type === 'done' ? (row.operation ?? []) : [],
      );
      breaches.push({
        title: `${step} had its effect more than once`,
        expected: `${plural(most!, 'effect')}, going by the clean trial`,
        observed: `${seen} (${list(operations)})`,
        cause: step,
      });
    }
    // Likewise for events that are named by their ids. A new name among known ones is another kind of event.
    const committed = events.flatMap((reading) => reading.committed);
    if (
      extraEvents(journal) > 0 &&
      !committed.some((name) => baseline!.committed!.includes(withoutTrial(name)))
    )
      breaches.push({
        title: 'an event was committed more than once',
        expected: `${plural(baseline!.committed!.length, 'event')}, as in the clean trial`,
        observed: `${committed.length}`,
        cause: 'event/committed',
      });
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
  explain: explainOnce,
};
