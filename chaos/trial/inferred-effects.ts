import { entriesOf, type Effect, type Journal } from '../core/journal.js';
import { pointId, type Point } from '../core/plan.js';

type Observed = Pick<Journal, 'entries' | 'steps' | 'plan' | 'baseline'>;

/** The moments at which an activity had its effect: its code returned, or a write of its lost only the reply. */
export function landings(journal: Observed): { at: Point; runs: number }[] {
  const { entries, plan, steps, baseline } = journal;
  const writes = entriesOf(journal, 'call').filter(
    ({ at, protocol, commits }) => commits ?? (protocol === 'http' && !/^(GET|HEAD|OPTIONS) /.test(at.call!)),
  );
  return entries.flatMap((entry) => {
    if (entry.type === 'attempt-ran') return entry.result === 'ok' ? entry : [];
    if (entry.type !== 'fault-struck') return [];
    const fault = plan.faults[entry.fault]!;
    const lostReply = fault.side === 'reply' && entry.unknownOutcome;
    // A step that is refused with no fault has no effect when that refusal is lost, either.
    const { activity } = entry.at;
    const succeeds = !Object.hasOwn(steps, activity) || baseline?.done.includes(activity);
    return lostReply && succeeds && writes.some(({ at }) => pointId(at) === pointId(entry.at))
      ? { at: entry.at, runs: 1 }
      : [];
  });
}

/**
 * Stands in for a ledger when the suite reads none. Only a ledger can tell whether a repeat was harmless, so
 * each step counts once and its repeats are returned apart. A compensation is taken to undo all of its step.
 */
export function inferEffects(journal: Observed): { effects: Effect[]; repeated: string[] } {
  const effects: Effect[] = [];
  const standing = new Set<string>();
  const seen = new Set<string>();
  const repeated = new Set<string>();

  for (const { at, runs } of landings(journal)) {
    const { activity, occurrence } = at;
    const undone = Object.keys(journal.steps).filter((step) => journal.steps[step] === activity);
    const isStep = Object.hasOwn(journal.steps, activity);
    const again = seen.has(`${activity} ${occurrence}`);
    seen.add(`${activity} ${occurrence}`);
    if ((again || runs > 1) && (isStep || undone.length > 0)) repeated.add(activity);
    if (again) continue;

    if (isStep && !standing.has(activity)) {
      standing.add(activity);
      effects.push({ step: activity, type: 'done' });
    }
    for (const step of undone)
      effects.push({ step, type: standing.delete(step) ? 'undone' : 'nothing-to-undo' });
  }
  return { effects, repeated: [...repeated] };
}
