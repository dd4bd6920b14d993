// Where a deploy can come in a saga that runs on the earlier code.
import type { Switches } from '../core/fault-settings.js';
import { entriesOf, type EntryOf, type Journal } from '../core/journal.js';
import { attemptId, DEPLOY, sameAttempt, WAITING, type Fault, type Plan } from '../core/plan.js';
import type { Place } from '../faults/fault-kind.js';
import { extend, type Candidate } from './candidates.js';
import { failsStep } from './default-order.js';
import { placesOf } from './places.js';
import { someOfEach } from './races.js';

export const DEPLOYS = 'a deploy in mid-saga';

/** A local activity is a part of its workflow's task, so no deploy comes between the two. */
function startsIn(journal: Journal): Place[] {
  const local = entriesOf(journal, 'attempt-started').filter((entry) => entry.local);
  const entries = journal.entries.filter(({ type }) => type !== 'fault-struck');
  return placesOf({ ...journal, entries }).filter(
    ({ type, at }) => type === 'before' && !local.some((entry) => sameAttempt(entry.at, at)),
  );
}

function waitsAfter({ entries }: Journal, { at }: Place): boolean {
  const ended = entries.findIndex((entry) => entry.type === 'attempt-ended' && sameAttempt(entry.at, at));
  const next = entries
    .slice(ended)
    .find(({ type }) => ['attempt-started', 'timer-fired', 'message'].includes(type));
  return next !== undefined && next.type !== 'attempt-started';
}

function candidate({ plan }: Journal, place: Place, ...faults: Omit<Fault, 'at'>[]): Candidate {
  const added = faults.map((fault) => ({ at: place.at, ...fault }));
  return { plan: { input: plan.input, faults: [...plan.faults, ...added] }, place };
}

/** Before the attempt, after it, in the wait that follows, and between it and a retry. */
function around(journal: Journal, place: Place): Candidate[] {
  const retry = { kind: DEPLOY, side: 'before', at: { ...place.at, attempt: place.at.attempt + 1 } } as const;
  return [
    candidate(journal, place, { kind: DEPLOY, side: 'before' }),
    candidate(journal, place, { kind: DEPLOY, side: 'after' }),
    waitsAfter(journal, place) && candidate(journal, place, { kind: DEPLOY, side: 'after', mode: WAITING }),
    place.retries && place.succeeded && candidate(journal, place, { kind: 'fail', side: 'after' }, retry),
  ].filter((each) => each !== false);
}

const firsts = (places: Place[]): Place[] => someOfEach(places.filter(({ at }) => at.attempt === 1));

/** The plans that make each step of a clean trial fail. They need no link of the worker's, which a deploy would replace. */
export function failuresOf(clean: Journal, switches?: Switches): Plan[] {
  const starts = new Set(firsts(startsIn(clean)).map(({ at }) => attemptId(at)));
  return extend(clean, switches)
    .filter(
      ({ plan, place }) =>
        ['fail', 'refuse'].includes(plan.faults[0]!.kind) && starts.has(attemptId(place.at)),
    )
    .filter(failsStep)
    .map(({ plan }) => plan);
}

/** `clean` and `failed` are journals of the earlier code, for one input. */
export function deploysIn(clean: Journal, failed: Journal[]): Candidate[] {
  const seen = new Set(startsIn(clean).map(({ at }) => attemptId(at)));
  const longestFirst = failed.toSorted((a, b) => b.entries.length - a.entries.length);
  const inRollbacks = longestFirst.flatMap((journal) => {
    const starts = startsIn(journal);
    const [hit] = entriesOf(journal, 'fault-struck').slice(-1) as [EntryOf<'fault-struck'>?];
    const index = starts.findIndex(({ at }) => hit && sameAttempt(at, hit.at));
    if (index < 0) return [];
    const later = firsts(starts.slice(index + 1));
    const unseen = later.filter(({ at }) => seen.size < seen.add(attemptId(at)).size);
    // The new code makes the whole of this rollback, or replays nearly all of it.
    const last = later.slice(-1).filter((place) => !unseen.includes(place));
    return [
      candidate(journal, starts[index]!, { kind: DEPLOY, side: 'after' }),
      ...last.map((place) => candidate(journal, place, { kind: DEPLOY, side: 'before' })),
      ...unseen.flatMap((place) => around(journal, place)),
    ];
  });
  return [...firsts(startsIn(clean)).flatMap((place) => around(clean, place)), ...inRollbacks];
}
