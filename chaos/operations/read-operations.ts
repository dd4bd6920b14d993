import type { Journal } from '../core/journal.js';
import type { AttemptResult } from '../core/observation.js';
import { attemptId, pointId, type Point } from '../core/plan.js';
import { lastAttempt, type Attempt, type Call, type Operation, type Strike } from './operation.js';

const SAW: Record<AttemptResult, Operation['workflowSaw']> = {
  ok: 'value',
  failed: 'failure',
  refused: 'failure',
  lost: 'time-out',
};

export function strikesIn({ entries, plan }: Pick<Journal, 'entries' | 'plan'>): Strike[] {
  return entries.flatMap((entry, place) => {
    if (entry.type !== 'fault-struck') return [];
    const { at, fault: index, decisive, unknownOutcome, repeats, reorders } = entry;
    return { ...plan.faults[index]!, at, index, place, decisive, unknownOutcome, repeats, reorders };
  });
}

/** Sorts a journal's entries into operations, in the order that they began. Their effects are still to be filled in. */
export function readOperations({ entries }: Pick<Journal, 'entries'>, strikes: Strike[]): Operation[] {
  const operations = new Map<string, Operation>();
  const attempts = new Map<string, Attempt>();
  const calls = new Map<string, Call>();

  function attemptAt({ activity, occurrence, attempt }: Point, place: number): Attempt {
    const at = { activity, occurrence, attempt };
    const known = attempts.get(attemptId(at));
    if (known) return known;
    const made = { at, place, calls: [], commits: [], faults: [] };
    attempts.set(attemptId(at), made);
    const id = attemptId({ ...at, attempt: 1 });
    if (!operations.get(id)?.attempts.push(made))
      operations.set(id, {
        activity,
        at,
        place,
        follows: [],
        attempts: [made],
        workflowSaw: 'nothing',
        effects: [],
      });
    return made;
  }

  for (const [place, entry] of entries.entries()) {
    if (entry.type === 'attempt-started') attemptAt(entry.at, place).started = entry;
    else if (entry.type === 'attempt-ran') attemptAt(entry.at, place).ran = { ...entry, place };
    else if (entry.type === 'attempt-ended') attemptAt(entry.at, place).ended = entry;
    else if (entry.type === 'changes') attemptAt(entry.at, place).commits.push(entry);
    else if (entry.type === 'call') {
      const call = { at: entry.at, place, sent: entry, answered: place, faults: [] };
      calls.set(pointId(entry.at), call);
      attemptAt(entry.at, place).calls.push(call);
    } else if (entry.type === 'exchange' || entry.type === 'call-ended') {
      const call = calls.get(pointId(entry.at));
      if (call && entry.type === 'exchange') Object.assign(call, { exchange: entry, answered: place });
      else if (call && entry.type === 'call-ended') call.ended = entry;
    }
  }
  for (const strike of strikes) {
    attempts.get(attemptId(strike.at))?.faults.push(strike);
    calls.get(pointId(strike.at))?.faults.push(strike);
  }
  for (const operation of operations.values()) {
    const [{ started }, { ended }] = [operation.attempts[0]!, lastAttempt(operation)];
    operation.follows = started?.follows ?? [];
    operation.args = started?.args;
    operation.workflowSaw = ended ? SAW[ended.result] : 'nothing';
  }
  return [...operations.values()];
}
