// With no ledger to read, a duplicate is inferred from what the services accepted.
import { groupBy } from '../core/group-by.js';
import { entriesOf, type Entry, type Journal } from '../core/journal.js';
import { attemptId, pointId, sameAttempt, type Point } from '../core/plan.js';
import { plural } from '../core/printable.js';
import type { Breach } from '../core/verdict.js';
import { matchesAny } from '../core/wildcard.js';
import { ranAgain } from './other-way.js';

type Scheduling = Pick<Journal, 'entries'>;

interface Repeat {
  call: string;
  usual: number;
  seen: string;
  remedy: string;
}

/** The most that one run of the activity rightly makes of these. */
function usualCount(scheduling: Scheduling, made: { at: Point; request?: string }[], clean = 1): number {
  const perRun = [...groupBy(made, ({ at }) => attemptId(at)).values()].map((own) => {
    const runs = entriesOf(scheduling, 'attempt-ran').find(({ at }) => sameAttempt(at, own[0].at))?.runs ?? 1;
    return Math.ceil(new Set(own.map(({ request }, index) => request ?? index)).size / runs);
  });
  return Math.max(clean, ...perRun);
}

function repeatedRequests(scheduling: Scheduling, { baseline, steps }: Journal): Repeat[] {
  const accepted = entriesOf(scheduling, 'exchange').filter(({ write }) => write && !write.replayed);
  return [...groupBy(accepted, ({ at }) => at.call!)].flatMap(([call, made]) => {
    const { activity } = made[0].at;
    const writes = made.map(({ write }) => write!);
    // An undo is mostly idempotent by nature, and so is a service that answers 201 and then 200.
    const unsaid =
      Object.hasOwn(steps, activity) && writes.every(({ status }) => status === writes[0]!.status);
    const times = Math.min(
      new Set(writes.map(({ key }, index) => key ?? index)).size,
      new Set(writes.map(({ result }, index) => result ?? (unsaid && index))).size,
    );
    const usual = usualCount(scheduling, made, baseline?.calls?.[`${activity} ${call}`]);
    const keys = writes.some(({ key }) => key)
      ? 'under different idempotency keys'
      : 'with no idempotency key';
    const remedy =
      "Send an idempotency key that is the same on every attempt, such as one made from the order's id.";
    return times > usual
      ? { call, usual, remedy, seen: `the service accepted ${call} ${times} times, ${keys}` }
      : [];
  });
}

/** What the calls that were surely committed name under `trait`. */
function committed(
  scheduling: Scheduling,
  { faults }: Journal['plan'],
  trait: 'inserts' | 'increments',
): { at: Point; name: string }[] {
  return entriesOf(scheduling, 'call').flatMap(({ at, [trait]: names = [] }) => {
    const own = {
      entries: scheduling.entries.filter((entry) => 'at' in entry && pointId(entry.at) === pointId(at)),
    };
    // A later statement whose reply was lost may have met a unique key, or a condition.
    const lostReply =
      (at.attempt === 1 || at.call === 'commit') &&
      entriesOf(own, 'fault-struck').some(({ fault }) => faults[fault]!.side === 'reply');
    return lostReply || entriesOf(own, 'call-ended')[0]?.applied ? names.map((name) => ({ at, name })) : [];
  });
}

function repeatedIncrements(scheduling: Scheduling, { baseline, plan }: Journal): Repeat[] {
  return [...groupBy(committed(scheduling, plan, 'increments'), ({ name }) => name)].flatMap(
    ([call, made]) => {
      const clean = baseline?.calls?.[`${made[0].at.activity} ${call}`];
      const usual = usualCount(scheduling, made, clean);
      // An attempt that makes more of them than usual is putting back what it took.
      const putsBack = clean !== undefined && usual > clean;
      const remedy =
        'Record the operation under a unique key in the same transaction, and change the amount only if that key is new.';
      return made.length > usual && !putsBack
        ? { call, usual, remedy, seen: `${call} changed an amount ${made.length} times` }
        : [];
    },
  );
}

function repeatedInserts(scheduling: Scheduling, { baseline, plan }: Journal): Repeat[] {
  const calls = entriesOf(scheduling, 'call');
  return [...groupBy(committed(scheduling, plan, 'inserts'), ({ name }) => name)].flatMap(([table, made]) => {
    const call = `insert ${table}`;
    const usual = usualCount(scheduling, made, baseline?.calls?.[`${made[0].at.activity} ${call}`]);
    const replaces = calls.some(({ at }) => at.call === `delete ${table}`);
    const remedy =
      'Give the row a unique key that is the same on every attempt, and insert it with ON CONFLICT DO NOTHING.';
    return made.length > usual && !replaces
      ? { call, usual, remedy, seen: `${made.length} inserts into ${table} were committed` }
      : [];
  });
}

/** Whether the journal has a write that this could judge. */
export function hasWrites(journal: Journal): boolean {
  return journal.entries.some(
    (entry) =>
      ('write' in entry && entry.write) || (entry.type === 'call' && (entry.inserts ?? entry.increments)),
  );
}

/**
 * After a resent message or a retried run, a repeat is a scheduling of its own. So a step that was never undone is
 * taken as a whole, and may write as often as all its schedulings did in the clean trial.
 */
function takenWhole(journal: Journal, step: string): Journal | undefined {
  const { baseline, steps } = journal;
  const usual = baseline?.schedulings?.[step]?.all;
  const undone = entriesOf(journal, 'attempt-started').some(({ at }) => at.activity === steps[step]);
  if (!usual || undone || !ranAgain(journal)) return undefined;
  const calls = Object.entries(baseline.calls ?? {}).map(([call, count]) => [call, count * usual] as const);
  const whole = { ...baseline, calls: Object.fromEntries(calls) };
  return { ...journal, baseline: whole };
}

/** A write that one scheduling of a step, or of a compensation, made more often than one run of it does. */
export function repeatedWrites(journal: Journal): Breach[] {
  const { entries, steps, plan, idempotent = [] } = journal;
  const judged = plan.faults.length > 0 ? Object.entries(steps).flat() : [];
  const own = entries.filter(
    (entry) => 'at' in entry && !entry.at.event && judged.includes(entry.at.activity),
  ) as (Entry & { at: Point })[];
  const whole = new Map(Object.keys(steps).map((step) => [step, takenWhole(journal, step)]));
  const keyOf = ({ at }: { at: Point }): string =>
    attemptId({ ...at, attempt: 1, occurrence: whole.get(at.activity) ? 1 : at.occurrence });
  return [...groupBy(own, keyOf).values()].flatMap((entries) => {
    const { activity } = entries[0].at;
    return [repeatedRequests, repeatedInserts, repeatedIncrements]
      .flatMap((find) => find({ entries }, whole.get(activity) ?? journal))
      .filter(({ call }) => !matchesAny(idempotent, call))
      .slice(0, 1)
      .map(({ call, usual, seen, remedy }) => ({
        title: `${activity} had its effect more than once, as inferred from its calls`,
        expected: plural(usual, 'write'),
        observed: seen,
        cause: activity,
        advice: `${remedy} If a repeat does no harm, add idempotent: ['${call}'] to the suite.`,
      }));
  });
}
