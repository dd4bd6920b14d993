// Where a verdict rests on what a stand-in said, and the real service might have said something else.
import type { Journal } from '../core/journal.js';
import type { Doubt } from '../core/question.js';
import { undosOf } from '../core/steps.js';
import type { Violation } from '../core/verdict.js';
import { accountOf } from '../operations/account.js';
import {
  attemptsOf,
  callsOf,
  isNamed,
  lastAttempt,
  metFault,
  wasSpoilt,
  type Call,
} from '../operations/operation.js';
import { mayWrite } from '../operations/wire-effects.js';

function doubtAt({ at, exchange }: Call): Pick<Doubt, 'about' | 'activity' | 'standIn'> {
  const standIn = { name: exchange!.standIn!.name, call: at.call! };
  return { about: `${standIn.call} at ${standIn.name}`, activity: at.activity, standIn };
}

/** What keeps a trial that broke nothing from passing. */
export function standInDoubts(journal: Journal): Doubt[] {
  return callsOf(accountOf(journal).operations).flatMap((call): Doubt[] => {
    const { madeUp, keyReused } = call.exchange?.standIn ?? {};
    if (!madeUp && !keyReused) return [];
    const where = { ...doubtAt(call), invariant: 'atomic' };
    const seen = keyReused
      ? `${where.activity} sent ${where.about} with an idempotency key that another request had used. A service may apply that, ignore it or refuse it.`
      : `${where.activity} called ${where.about}, and the stand-in made up its reply.`;
    return [{ ...where, topic: keyReused ? 'unseen' : 'made-up', seen }];
  });
}

function isUnsure(call: Call): boolean {
  const { madeUp, sampled, scripted } = call.exchange?.standIn ?? {};
  return Boolean(madeUp ?? sampled ?? scripted) && !wasSpoilt(call);
}

/** An attempt that fails with no fault on it may have missed a field in a reply. */
function rejected(journal: Journal): Call | undefined {
  return attemptsOf(accountOf(journal).operations)
    .filter(({ ran, faults }) => ran && ran.result !== 'ok' && faults.length === 0)
    .flatMap(({ calls }) => calls.filter(({ exchange }) => exchange?.standIn).slice(-1))
    .find(isUnsure);
}

export const MADE_UP_REPLY = 'The stand-in made up its reply';

/** For a saga that does not end well even with no fault: what to do about the reply that it may have failed on. */
export function replyAdvice(journal: Journal): string | undefined {
  const call =
    rejected(journal) ?? misleading(journal) ?? callsOf(accountOf(journal).operations).findLast(isUnsure);
  if (!call) return undefined;
  const host = new URL(call.exchange!.origin).hostname;
  const { name, scripted } = call.exchange!.standIn!;
  if (scripted)
    return (
      `${MADE_UP_REPLY} for the model at ${host}. If the saga needs a certain answer, give it in the suite:\n` +
      "  model: (request, usual) => ({ answer: { next: 'done' } })"
    );
  return (
    `${MADE_UP_REPLY} to ${call.at.call} at ${host}. If the saga needs certain fields in it, give them in standIns:\n` +
    `  '${name === '*' ? host : name}': { replies: { '${call.at.call}': { status: 'succeeded' } } }`
  );
}

/** A call whose reply the saga may have acted on, as it would not have on the real one. */
function misleading(journal: Journal): Call | undefined {
  const { operations, faults, byActivity } = accountOf(journal);

  // A saga that looks before it writes again has to be shown what it wrote.
  const since = faults[0]?.place ?? 0;
  const lookUp = callsOf(operations).find(
    (call) =>
      call.exchange?.standIn?.stale &&
      call.place > since &&
      !wasSpoilt(call) &&
      (!mayWrite(call) || isNamed(journal.idempotent, { at: call.at, thing: call.at.call! })),
  );
  // A compensation that finds nothing to do, although its step heard the answer, may have missed a field in that.
  const isIdle = (undo: string): boolean =>
    byActivity.get(undo)?.every((each) => !metFault(each) && !callsOf([each]).some(mayWrite)) ?? false;
  const unread = operations
    .filter(
      ({ activity, workflowSaw }) => workflowSaw === 'value' && undosOf(journal.steps, activity).some(isIdle),
    )
    .flatMap((operation) => lastAttempt(operation).calls)
    .find((call) => call.exchange?.standIn?.madeUp && isUnsure(call));
  return lookUp ?? rejected(journal) ?? unread;
}

/** The doubt that takes the place of a trial's violations, if a stand-in may have caused them. */
export function misled(journal: Journal, violations: Violation[]): Doubt | undefined {
  const first = violations.find(({ followsFrom }) => !followsFrom);
  const call = first && (misleading(journal) ?? (journal.second && misleading(journal.second)));
  if (!call) return undefined;
  const where = doubtAt(call);
  const seen = `The stand-in could not know the real reply to ${where.about}, which ${where.activity} called. In that trial, ${first.title}.`;
  return { ...where, topic: 'misled', invariant: first.invariant, seen };
}
