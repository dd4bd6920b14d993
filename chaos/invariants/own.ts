import { compensationsOf, entriesOf, type Journal } from '../core/journal.js';
import { inWords } from '../core/printable.js';
import { accountOf } from '../operations/account.js';
import { lastAttempt, runsOf, type Call } from '../operations/operation.js';
import { failedActivities, faultedActivity, quoted, type Advice } from './explain/explanation.js';
import type { Invariant } from './invariant.js';

/** The activity that returned normally from an attempt whose call met a fault, without making that call again. */
function carriedOn(journal: Journal): string | undefined {
  return accountOf(journal).operations.findLast((operation) => {
    const { calls, faults, ran } = lastAttempt(operation);
    const isLast = (call: Call): boolean => call === calls.findLast(({ at }) => at.call === call.at.call);
    const hit =
      calls.some((call) => call.faults.length > 0 && isLast(call)) || (ran?.poolWasFull && faults.length > 0);
    return operation.workflowSaw === 'value' && hit;
  })?.activity;
}

/** The harness does not know what the check looks at, so it goes by what the faults changed. */
function advice(journal: Journal): Advice {
  if (journal.plan.faults.length === 0)
    return {
      why: 'The check fails with no fault at all, so either the saga is wrong in its normal course, or the check is.',
      fix: "Compare the check with what the saga leaves behind. It should read only this trial's own data, as trials run side by side.",
    };
  const repeated = [
    ...new Set(
      accountOf(journal).operations.flatMap((each) =>
        runsOf(each) > each.attempts.length ||
        (each.attempts.length > 1 && !failedActivities(journal).includes(each.activity))
          ? each.activity
          : [],
      ),
    ),
  ];
  const [undos, failed] = [compensationsOf(journal), failedActivities(journal)];
  const unsure = 'The harness cannot see into this check, but';
  const unaware = carriedOn(journal);
  if (unaware && undos.length === 0)
    return {
      why: `${unsure} ${unaware} returned normally although its call met the fault. The usual cause is an error that is caught, or a reply that is not checked.`,
      fix: `Have ${unaware} throw whenever a call did not succeed, so that Temporal retries it. In an agent, that includes the calls of its tools.`,
    };
  if (repeated.length > 0)
    return {
      why: `${unsure} the fault made Temporal run ${inWords(repeated)} again. The usual cause is a change that is not safe to repeat.`,
      fix: `Make everything that ${inWords(repeated)} changes idempotent, with a key that is the same on every attempt.`,
    };
  if (undos.length > 0)
    return {
      why: `${unsure} the fault made the saga run ${inWords(undos)}. The usual cause is a compensation that does not restore all that its step changed, or undoes what never happened.`,
      fix: 'Have each compensation reverse exactly what its step did, including a step that failed partway or never began.',
    };
  return {
    why: `${unsure} ${failed.length > 0 ? `${inWords(failed)} failed and nothing was undone` : 'the saga went on past the fault'}. The usual cause is work that was left half done.`,
    fix: `Find what ${faultedActivity(journal) ?? 'the consumer'} leaves behind when this fault hits it, and have the saga finish or undo that.`,
  };
}

/** One of the suite's. It may query the world, so it runs as the trial ends and leaves its answer in the journal. */
export function ownInvariant(name: string): Invariant {
  return {
    name,
    description: 'This is a check that the suite itself defines, under `invariants`.',
    own: true,
    evidence: ({ outcome }) => ({ [name]: outcome !== 'unfinished' || 'no saga came to rest' }),
    check: (journal) =>
      entriesOf(journal, 'own-invariant-failed')
        .filter(({ invariant }) => invariant === name)
        .map(({ message }) => ({
          title: `"${name}" does not hold`,
          expected: name,
          observed: message,
          cause: 'own',
        })),
    explain: ({ journal, breach }) => ({
      result: `The suite's check "${name}" failed with ${quoted(breach.observed)}.`,
      activity: faultedActivity(journal),
      ...advice(journal),
    }),
  };
}
