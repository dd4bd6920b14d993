import { isDeepStrictEqual } from 'node:util';
import { byOperation, tally } from '../core/effects.js';
import { entriesOf, schedulingsOf, type Journal } from '../core/journal.js';
import { sameAttempt } from '../core/plan.js';
import { ranAgain } from './other-way.js';

/**
 * A ledger may give a duplicate an operation of its own, such as a new charge id. It then shows only as more
 * operations than the clean trial had. Returns how many there should have been, and how many there were.
 */
export function extraOperations(journal: Journal, step: string): [most: number, seen: number] | undefined {
  const { baseline, effects = [], steps, outcome } = journal;
  const own = { entries: journal.entries.filter((entry) => 'at' in entry && entry.at.activity === step) };
  const started = entriesOf(own, 'attempt-started');
  const runs = entriesOf(own, 'attempt-ran').reduce((sum, entry) => sum + entry.runs - 1, started.length);
  const operations = byOperation(effects.filter((row) => row.step === step))
    .map(tally)
    .filter(({ done }) => done > 0);
  // A step that ran once and met no fault has repeated nothing.
  if (!baseline || (runs < 2 && entriesOf(own, 'fault-struck').length === 0)) return undefined;

  const clean = baseline.done.filter((each) => each === step).length;
  // Of a step that the clean trial did not take, only this shows that one run rightly has several operations.
  if (clean === 0 && operations.length > runs) return undefined;
  const usual = baseline.schedulings?.[step]?.all ?? 1;
  const each = Math.ceil(clean / usual) || 1;
  const most = (schedulings: number): number => (clean || usual) + each * Math.max(0, schedulings - usual);

  // Each round of a loop, and each new plan, may have operations of its own. A retry may not.
  const scheduled = most(new Set(started.map(({ at }) => at.occurrence)).size);
  if (operations.length > scheduled) return [scheduled, operations.length];

  // Only what the workflow knowingly did again may stay. Outside a loop, the same request again is no new plan.
  const succeeded = started.filter(({ at }) =>
    entriesOf(own, 'attempt-ended').some((end) => end.result === 'ok' && sameAttempt(end.at, at)),
  );
  const single = usual === 1 && clean > 0 && steps[step] !== null;
  const requests = new Set(succeeded.map(({ at, args }) => (single && args) || at.occurrence));
  const meant = most(ranAgain(journal) ? 0 : requests.size);
  const standing = operations.filter(({ done, undone }) => done > undone).length;
  return standing > meant && outcome !== 'unfinished' ? [meant, standing] : undefined;
}

/**
 * How many more events were committed than in the clean trial. It is 0 unless the saga went the same way, and no
 * activity got past its fault by doing something else.
 */
export function extraEvents(journal: Journal): number {
  const { baseline, events, outcome } = journal;
  if (!events || !baseline?.committed || outcome !== 'completed' || baseline.outcome !== outcome) return 0;
  const gotPast = entriesOf(journal, 'fault-struck').some(
    ({ at }) =>
      at.call &&
      entriesOf(journal, 'attempt-ran').some((ran) => ran.result === 'ok' && sameAttempt(ran.at, at)),
  );
  if (gotPast || events.some(({ deadLettered }) => deadLettered?.length)) return 0;
  if (!isDeepStrictEqual(schedulingsOf(journal), baseline.schedulings)) return 0;
  return events.flatMap(({ committed }) => committed).length - baseline.committed.length;
}
