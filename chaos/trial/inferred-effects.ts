import { declined, type Judged } from '../core/declined.js';
import { groupBy } from '../core/group-by.js';
import { entriesOf, type Entry, type EntryOf, type Journal } from '../core/journal.js';
import type { Effect } from '../core/ledger.js';
import { attemptId, pointId, type Plan, type Point } from '../core/plan.js';
import { ranAgain } from '../invariants/other-way.js';

interface Write {
  call: EntryOf<'call'>;
  applied: boolean;
  /** A fault surely kept it from the service. */
  lost: boolean;
}

/** An attempt's writes. The interceptor hears the service's own answer; without it, only the caller's is known. */
function writesOf(attempt: Pick<Journal, 'entries'>, { faults }: Plan): Write[] {
  return entriesOf(attempt, 'call').flatMap((call) => {
    const own = {
      entries: attempt.entries.filter((entry) => 'at' in entry && pointId(entry.at) === pointId(call.at)),
    };
    const [[exchange], [ended], [injected]] = [
      entriesOf(own, 'exchange'),
      entriesOf(own, 'call-ended'),
      entriesOf(own, 'fault-struck'),
    ];
    if (exchange?.model || !(call.writes || ended?.applied)) return [];
    const lostReply = injected?.unknownOutcome && faults[injected.fault]!.side === 'reply';
    const applied = exchange?.applied ?? Boolean(ended?.applied || lostReply);
    return { call, applied, lost: !applied && Boolean(injected && (ended?.error ?? exchange?.spoilt)) };
  });
}

/** The entry at which an attempt had its effect, if it had one. */
function effectOf(attempt: Pick<Journal, 'entries'>, journal: Judged): Entry | undefined {
  const { plan, steps, baseline } = journal;
  const writes = writesOf(attempt, plan);
  const [ran] = entriesOf(attempt, 'attempt-ran');
  // An activity that never heard its call's outcome does not know that it failed.
  const unsure = entriesOf(attempt, 'fault-struck').some(
    ({ at, unknownOutcome }) => at.call && unknownOutcome,
  );
  // One that swallows its errors returns all the same.
  if (ran?.result === 'ok' && (unsure || !declined(journal, ran.at)))
    return writes.length > 0 && writes.every(({ lost }) => lost) ? undefined : ran;

  const applied = writes.flatMap(({ call, applied }) => (applied ? call : []));
  const activity = applied[0]?.at.activity ?? '';
  // A part of a step is something to undo, but a part of a compensation has not undone it.
  if (!Object.hasOwn(steps, activity)) return applied.length === writes.length ? applied.at(-1) : undefined;
  const cleanedUp = applied.length > 1 && /^delete /i.test(applied.at(-1)!.at.call!);
  // A commit is proof. A service may answer a refusal, or a request for a token, with 200.
  const succeeds =
    baseline && (baseline.done.includes(activity) || !Object.hasOwn(baseline.durationsMs, activity));
  return cleanedUp ? undefined : applied.find(({ protocol }) => succeeds || protocol === 'postgres');
}

/** The attempts that had an effect, in the order that they had it. */
export function effectiveAttempts(journal: Judged): { at: Point; runs?: number }[] {
  const attempts = groupBy(journal.entries, (entry) => ('at' in entry ? attemptId(entry.at) : ''));
  const effective = new Set([...attempts.values()].map((entries) => effectOf({ entries }, journal)));
  return journal.entries.flatMap((entry) => (effective.has(entry) && 'at' in entry ? entry : []));
}

/** Whether an undo put back an amount that its step, which wrote nothing in this trial, had never taken. */
function putsBackUntaken({ entries, baseline }: Judged, undo: Point, step: string): boolean {
  const calls = entriesOf({ entries }, 'call');
  const isApplied = (at: Point): boolean =>
    entriesOf({ entries }, 'call-ended').some((ended) => ended.applied && pointId(ended.at) === pointId(at));
  // Redis has one command to add and another to take.
  const target = (call: string): string => call.replace(/ (h?incr|decr)\w*/, ' add');
  const taken = Object.keys(baseline?.calls ?? {}).map(target);
  return (
    !calls.some(({ at, writes }) => at.activity === step && writes) &&
    calls.some(
      ({ at, increments = [] }) =>
        attemptId(at) === attemptId(undo) &&
        increments.some((name) => taken.includes(target(`${step} ${name}`))) &&
        isApplied(at),
    )
  );
}

/**
 * Stands in for a ledger when the suite reads none. Only a ledger can tell whether a repeat was harmless, so
 * each step counts once and its repeats are returned apart. A compensation is taken to undo all of its step.
 */
export function inferEffects(journal: Judged): { effects: Effect[]; repeated: string[] } {
  const effects: Effect[] = [];
  const standing = new Set<string>();
  const seen = new Set<string>();
  const repeated = new Set<string>();
  // A further run may rightly take a step again that the run before it has undone.
  const rounds = new Map<string, number>();
  const roundOf = (step: string): Pick<Effect, 'operation'> =>
    rounds.has(step) ? { operation: `${rounds.get(step)}` } : {};
  const severalRuns = ranAgain(journal);

  for (const { at, runs = 1 } of effectiveAttempts(journal)) {
    const { activity, occurrence } = at;
    const undone = Object.keys(journal.steps).filter((step) => journal.steps[step] === activity);
    const isStep = Object.hasOwn(journal.steps, activity);
    const again = seen.has(`${activity} ${occurrence}`);
    seen.add(`${activity} ${occurrence}`);
    if ((again || runs > 1) && (isStep || undone.length > 0)) repeated.add(activity);
    if (again) continue;

    if (isStep && !standing.has(activity)) {
      standing.add(activity);
      if (severalRuns) rounds.set(activity, occurrence);
      effects.push({ step: activity, type: 'done', ...roundOf(activity) });
    }
    for (const step of undone) {
      const changed = standing.delete(step) || (undone.length === 1 && putsBackUntaken(journal, at, step));
      effects.push({
        step,
        type: changed ? 'undone' : 'nothing-to-undo',
        ...(severalRuns && { operation: '1' }),
        ...roundOf(step),
      });
    }
  }
  return { effects, repeated: [...repeated] };
}
