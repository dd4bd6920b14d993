// Many activities report a failure by returning a value, such as `{ success: false }`, where others throw.
import { isRecord } from './garbage.js';
import { entriesOf, type EntryOf, type Journal } from './journal.js';
import { sameAttempt, type Point } from './plan.js';

const SUCCESS = /^(is_?)?(ok|success|successful|succeeded)$/i;
const APPROVAL = /^(is_?)?(approved|accepted|authori[sz]ed)$/i;
const STATUS = /^(status|state|result|outcome)$/i;
const FAILURE = /^(failed|failure|error|declined|rejected|denied|refused)$/i;

/** The part of an activity's result that says no. It holds none of the user's data. */
export function noIn(result: unknown): string | undefined {
  if (result === false) return 'false';
  if (typeof result === 'string') return FAILURE.test(result) ? `"${result}"` : undefined;
  if (!isRecord(result) || ArrayBuffer.isView(result)) return undefined;

  const fields = Object.entries(result);
  const flag = [SUCCESS, APPROVAL].flatMap((name) =>
    fields.filter(([key, value]) => name.test(key) && typeof value === 'boolean'),
  )[0];
  if (flag) return flag[1] ? undefined : `${flag[0]}: false`;
  const status = fields.find(
    ([key, value]) => STATUS.test(key) && typeof value === 'string' && FAILURE.test(value),
  );
  return status && `${status[0]}: "${String(status[1])}"`;
}

/** Of several runs of one attempt, one that went well is enough. */
export function noInAll(results: unknown[]): string | undefined {
  const answers = results.map(noIn);
  return answers.every(Boolean) ? answers[0] : undefined;
}

export type Judged = Pick<Journal, 'entries' | 'steps' | 'plan' | 'baseline' | 'outcome'>;

/** A no that the saga goes past with no fault is no failure: it may be the answer to a question. */
function meansNothing({ entries, steps, plan, baseline, outcome }: Judged, activity: string): boolean {
  if (plan.faults.length > 0) return baseline?.usualNo?.includes(activity) ?? false;
  const undos = Object.values(steps);
  return (
    outcome === 'completed' &&
    !entriesOf({ entries }, 'attempt-started').some(({ at }) => undos.includes(at.activity))
  );
}

/** What the attempt returned, if that was its way of failing. */
export function declined(journal: Judged, at: Point): string | undefined {
  const no = entriesOf(journal, 'attempt-ran').find((ran) => ran.no && sameAttempt(ran.at, at))?.no;
  if (!no || meansNothing(journal, at.activity)) return undefined;
  // A compensation that has done its work may well return an order whose status is "failed".
  const isUndo = Object.values(journal.steps).includes(at.activity);
  return !isUndo || (no.includes(':') && SUCCESS.test(no.split(':')[0]!)) ? no : undefined;
}

/** Whether the attempt neither threw nor returned a failure. */
export function wentWell(journal: Judged, { at, result }: EntryOf<'attempt-ran' | 'attempt-ended'>): boolean {
  return result === 'ok' && !declined(journal, at);
}

/** For a clean trial's baseline. */
export function usualNoOf(journal: Judged): string[] | undefined {
  const activities = entriesOf(journal, 'attempt-ran').flatMap(({ at, no }) =>
    no && meansNothing(journal, at.activity) ? at.activity : [],
  );
  return activities.length > 0 ? [...new Set(activities)] : undefined;
}
