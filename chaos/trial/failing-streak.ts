import { groupBy } from '../core/group-by.js';
import { entriesOf, type EntryOf, type Journal } from '../core/journal.js';
import { attemptId, sameAttempt, sameOccurrence, type Point } from '../core/plan.js';

/** The latest failures of an activity that has no limit on its retries. No passing fault was on any of them. */
export interface Streak {
  activity: string;
  failures: number;
  /** In real time, from the first to the last. */
  ms: number;
  error: string;
  /** How long it has failed with that same error, and how long its service has refused the same write or been changed for good. */
  alikeMs: number;
  refusedMs: number;
  changed?: true;
}

type Entries = Pick<Journal, 'entries'>;
type Failure = EntryOf<'attempt-ended'>;

/** HTTP defines these as passing: a time-out, a lock, too early, too many, and the server's own errors. */
const passes = (status = 0): boolean => [408, 423, 425, 429].includes(status) || status >= 500;

/** The name of the attempt's last write, if its service answered that and did not take it. */
function refusedWrite(attempt: Entries): string | undefined {
  // What Redis does not take is mostly a lock, which expires.
  const write = entriesOf(attempt, 'call').findLast(({ writes, protocol }) => writes && protocol !== 'redis');
  const isWrite = ({ at }: { at: Point }): boolean => at.call === write?.at.call && at.nth === write?.at.nth;
  const ended = entriesOf(attempt, 'call-ended').find(isWrite);
  if (!ended || ended.applied || ended.error !== undefined) return undefined;
  return passes(entriesOf(attempt, 'exchange').find(isWrite)?.status) ? undefined : ended.at.call;
}

/** For how long the latest failures have had this in common. */
function sharedMs(failures: Failure[], trait: (failure: Failure) => string | undefined): number {
  const last = failures.at(-1)!;
  const own = trait(last);
  if (own === undefined) return 0;
  return last.ms - failures[failures.findLastIndex((each) => trait(each) !== own) + 1]!.ms;
}

/** That of the attempt that ended last, if it has `least` failures. */
export function failingStreak(journal: Entries, least: number): Streak | undefined {
  const last = journal.entries.findLast((entry) => entry.type === 'attempt-ended');
  if (last?.result !== 'failed' || last.at.attempt < least) return undefined;
  if (entriesOf(journal, 'attempt-started').find(({ at }) => sameAttempt(at, last.at))?.maximumAttempts)
    return undefined;

  const strikes = entriesOf(journal, 'fault-struck');
  const faulted = new Set(strikes.flatMap(({ at, permanent }) => (permanent ? [] : attemptId(at))));
  const changed = new Set(strikes.flatMap(({ at, permanent }) => (permanent ? attemptId(at) : [])));
  const failures = entriesOf(journal, 'attempt-ended').filter(
    ({ at }) => sameOccurrence(at, last.at) && !faulted.has(attemptId(at)),
  );
  if (failures.length < least || failures.at(-1) !== last) return undefined;
  const byAttempt = groupBy(journal.entries, (entry) => ('at' in entry ? attemptId(entry.at) : ''));
  return {
    activity: last.at.activity,
    failures: failures.length,
    ms: last.ms - failures[0]!.ms,
    error: last.error ?? '',
    alikeMs: sharedMs(failures, ({ error }) => error),
    refusedMs: sharedMs(failures, ({ at, error }) =>
      changed.has(attemptId(at)) ? error : refusedWrite({ entries: byAttempt.get(attemptId(at))! }),
    ),
    changed: changed.has(attemptId(last.at)) || undefined,
  };
}
