// Why a step was left in effect by a saga that did not complete.
import type { Journal } from '../../core/journal.js';
import { inWords, plural } from '../../core/printable.js';
import { allUndos, undosOf } from '../../core/steps.js';
import { accountOf } from '../../operations/account.js';
import {
  failedActivities,
  faultOf,
  lastEnd,
  sideBySide,
  undoOf,
  wasFaulted,
  type Advice,
  type Evidence,
} from './explanation.js';

export const CANCELLED: Advice = {
  why: 'The compensations most likely run in the scope that was cancelled, where Temporal starts no activity. Otherwise the workflow lets a cancellation pass without running them.',
  fix: 'Catch the cancellation like any other failure, and run all the compensations inside CancellationScope.nonCancellable().',
};

export const WAIT_FOR_STEP =
  'Set cancellationType to WAIT_CANCELLATION_COMPLETED on the step, so that the workflow undoes nothing while the step is still running.';

export function parallelBranch(journal: Journal, step: string): Advice | undefined {
  const sibling = failedActivities(journal).find((other) => sideBySide(journal, step, other));
  if (!sibling) return undefined;
  return {
    why: `${step} ran side by side with ${sibling}. When ${sibling} failed, the workflow probably turned back without waiting for ${step}, as it does with Promise.all.`,
    fix: `Wait for every branch with Promise.allSettled before undoing anything, and undo every branch that was started.`,
  };
}

/** The step had its effect, but the workflow never heard that it had succeeded. */
export function unreportedStep({ journal, breach, steps, trials }: Evidence, step: string): Advice {
  const undo = undoOf(journal, step);
  const byOwnId = `Have ${undo} find the effect by an id that the workflow knows beforehand, such as the idempotency key, and succeed when there is nothing to undo.`;
  const fix = `Register ${undo} before calling ${step}, and run it even if ${step} fails. ${byOwnId}`;
  if (breach.orCause)
    return {
      why: `Either the compensations run in the scope that was cancelled, or ${undo} is registered only after ${step} has returned. This trial cannot tell which.`,
      fix: `Run the compensations inside CancellationScope.nonCancellable(). ${fix}`,
    };

  const undoneAnyway = trials.find(({ plan }) => plan.faults.length === 0)?.compensations ?? [];
  const undoneThoughFailed = Object.keys(journal.steps).filter(
    (other) =>
      !steps.includes(other) &&
      !undoneAnyway.includes(undoOf(journal, other)) &&
      trials.some(
        ({ plan: { faults }, compensations }) =>
          faults.length === 1 &&
          faults[0]!.at.activity === other &&
          faults[0]!.at.occurrence === 1 &&
          (faults[0]!.kind === 'refuse' || (faults[0]!.kind === 'fail' && faults[0]!.outage)) &&
          compensations.includes(undoOf(journal, other)),
      ),
  );
  const premise = 'A step that fails may still have had its effect.';
  if (undoneThoughFailed.length > 0)
    return {
      why: `${premise} The workflow runs ${undo} only when ${step} has returned, most likely because it needs ${step}'s result or tests for it. In other trials, it did undo ${inWords(undoneThoughFailed)} after a failure of that step.`,
      fix: `Run ${undo} whenever ${step} was started, with or without a result. If it cannot do without one: ${byOwnId.replace(/^H/, 'h')}`,
    };
  if (steps.length > 1)
    return {
      why: `${premise} The same happens at ${inWords(steps.toSorted())}, so the workflow most likely registers each compensation too late: only after its step has returned.`,
      fix: `Register each compensation before calling its step, so that it also runs when that step fails. ${byOwnId}`,
    };
  return {
    why: `${premise} Either ${undo} is registered only after ${step} has succeeded, or it is skipped because it needs ${step}'s result. The trials of this run cannot tell which.`,
    fix,
  };
}

function afterFailedUndo(journal: Journal, undo: string): string {
  if (accountOf(journal).outcome !== 'compensated')
    return 'The workflow then ended, and left nobody to finish the job.';
  const wentOn = accountOf(journal).operations.some(({ follows }) => follows.includes(undo));
  return wentOn
    ? 'The workflow swallowed that error, and reported a rollback all the same.'
    : "Either the workflow swallowed that error, or the suite's outcome function takes it for a rollback.";
}

export function failedUndo(journal: Journal, step: string): Advice {
  const undo = undoOf(journal, step);
  const end = lastEnd(journal, undo);
  const swallowed = afterFailedUndo(journal, undo);
  const visibly =
    'If it cannot succeed, keep the workflow open for an operator. Never catch its error and report a rollback.';
  if (faultOf(journal, 'cancel')?.at.activity === undo) return CANCELLED;
  if (end && end.result !== 'ok' && !wasFaulted(journal, end.at))
    return {
      why:
        lastEnd(journal, step)?.result === 'ok'
          ? `${undo} failed by itself, with no fault on that attempt. ${swallowed}`
          : `${undo} failed by itself after ${step} had failed. It probably needs a result that ${step} never returned.`,
      fix: `Have ${undo} find the effect by an id that the workflow knows beforehand, and succeed when the work is already undone. ${visibly}`,
    };
  if (end?.result === 'refused') return { why: `${undo} was refused for good. ${swallowed}`, fix: visibly };
  return {
    why: `${undo} gave up after ${plural(end?.at.attempt ?? 1, 'attempt')}, as its retry policy or its time-out allows no more. ${swallowed}`,
    fix: `Let ${undo} retry until it succeeds, with no maximumAttempts and no scheduleToCloseTimeout. ${visibly}`,
  };
}

export function skippedOnRetry(activity: string): Advice {
  return {
    why: `The retry of ${activity} succeeded without doing the work. The first attempt probably recorded it as done, in a flag, a key or a heartbeat, before it was.`,
    fix: 'Record progress only after the work has succeeded, or in the same transaction.',
  };
}

export function lateRequest(step: string, undo: string): Advice {
  return {
    why: `A request that has timed out can still arrive. ${undo} found nothing to undo and left no trace, so the service accepted the late ${step}.`,
    fix: `Have the service record a tombstone under ${step}'s key whenever ${undo} arrives, even if there is nothing to undo, and refuse any later ${step} with that key.`,
  };
}

/** The line of the suite that would make it right to leave the compensation out. */
function otherwise(journal: Journal, step: string): string {
  const { steps, byActivity } = accountOf(journal);
  const undos = undosOf(journal.steps, step);
  if (undos.length > 1 && undos.some((undo) => byActivity.has(undo)))
    return ` If one of its compensations is enough, write ${step}: { anyOf: ['${undos.join("', '")}'] } in steps.`;
  const later = [...steps.values()].find(
    ({ made, operations }) => made.length > 0 && operations[0]?.follows.includes(step),
  );
  return later
    ? ` If ${later.name} uses ${step} up, as a capture does a hold, add usesUp: { '${later.name}': '${step}' } to the suite.`
    : '';
}

/** The workflow heard that the step had succeeded, and never scheduled its compensation. */
export function forgottenUndo({ journal, trials }: Evidence, step: string): Advice {
  const undo = undoOf(journal, step);
  const undos = allUndos(journal.steps);
  const failed = failedActivities(journal);
  const failedFirst = failed.find((activity) => undos.includes(activity));
  if (failedFirst)
    return {
      why: `The failure of ${failedFirst} ended the rollback before it came to ${undo}.`,
      fix: `Let ${failedFirst} retry until it succeeds. If one compensation fails for good, still run the others, and then keep the workflow open for an operator.`,
    };
  const parallel = parallelBranch(journal, step);
  if (parallel) return parallel;
  const when = failed.length > 0 ? `when ${failed.at(-1)} fails` : 'on this path';
  if (
    !trials.some(({ compensations }) => compensations.includes(undo)) &&
    trials.some(({ compensations }) => compensations.length > 0)
  )
    return {
      why: `The workflow does not call ${undo} ${when}, and no other trial of this run saw it called. It is probably missing from the rollback.`,
      fix: `Register ${undo} just before calling ${step}, and run it with the other compensations.${otherwise(journal, step)}`,
    };
  if (!undos.some((each) => accountOf(journal).byActivity.has(each)))
    return {
      why: `The workflow runs no compensation ${when}. That failure probably happens outside the try block that undoes the saga, or is of a type that its catch lets through.`,
      fix: `Put everything from ${step} onwards inside one try block, and run the compensations for any error that it catches.`,
    };
  return {
    why: `The workflow runs other compensations ${when}, but leaves out ${undo}.`,
    fix: `Keep one list of compensations, add ${undo} to it just before calling ${step}, and run the whole list on every failure.${otherwise(journal, step)}`,
  };
}
