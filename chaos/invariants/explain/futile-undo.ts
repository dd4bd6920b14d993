// Why a step is still in effect although its compensation returned.
import type { Journal } from '../../core/journal.js';
import { accountOf } from '../../operations/account.js';
import { attemptsOf, callsOf, lastAttempt, swallowedCall, wasSpoilt } from '../../operations/operation.js';
import { writesAstray } from '../../operations/undoing.js';
import { faultOf, lastEnd, operationsOf, undoOf, type Advice } from './explanation.js';
import { lateRequest, parallelBranch, skippedOnRetry, WAIT_FOR_STEP } from './missing-undo.js';

export function swallowedError(activity: string): Advice {
  return {
    why: `${activity} returned normally although its call had failed. It catches the error, or does not check the reply's status.`,
    fix: `Have ${activity} throw whenever its call did not succeed, so that Temporal retries it.`,
  };
}

export function futileUndo(journal: Journal, step: string): Advice {
  const undo = undoOf(journal, step);
  const [steps, undos] = [operationsOf(journal, step), operationsOf(journal, undo)];
  const last = undos.at(-1)!;
  const refused = writesAstray(last).find((call) => !wasSpoilt(call) && call.exchange?.write?.status);
  const status = refused?.exchange!.write!.status;
  if (refused && status !== 404)
    return {
      why: `The service answered ${refused.at.call} with ${status}, and ${undo} returned normally all the same. A request that is refused has undone nothing.`,
      fix: `Have ${undo} check the reply's status and throw, and mend the request that the service refuses.`,
    };
  if (faultOf(journal, 'late-effect') && (callsOf(undos).length > 0 || callsOf(steps).length === 0))
    return lateRequest(step, undo);
  if (attemptsOf(steps).some(({ ran }) => ran && ran.place > lastAttempt(last).place))
    return (
      parallelBranch(journal, step) ?? {
        why: `${undo} ran while ${step} was still running, so it found nothing to undo yet.`,
        fix: `${WAIT_FOR_STEP} Also have ${undo} leave a marker that makes the service refuse a late ${step}.`,
      }
    );
  const swallowed = swallowedCall(last);
  if (swallowed) {
    const { why, fix } = swallowedError(undo);
    const didTheRest = accountOf(journal).steps.get(step)!.basis !== 'ledger' && last.effects.length > 0;
    return {
      why,
      fix: didTheRest
        ? `${fix} If that call may be lost, add harmless: ['${swallowed.at.call}'] to the suite.`
        : fix,
    };
  }
  if (callsOf(undos).some(({ faults }) => faults.length > 0)) return skippedOnRetry(undo);
  const wroteNothing =
    accountOf(journal).steps.get(step)!.basis !== 'ledger' &&
    undos.every(({ effects }) => effects.length === 0);
  const seen = wroteNothing ? `${undo} made no write that was accepted. ` : '';
  if (lastEnd(journal, step)?.result !== 'ok')
    return {
      why: `${seen}${step} never returned its result, so ${undo} probably had no id by which to find the effect, and did nothing.`,
      fix: `Have ${undo} find the effect by an id that the workflow knows before it calls ${step}, such as the idempotency key.`,
    };
  return {
    why: `${seen}${undo} undid less than ${step} had done. It may be given the wrong id, share ${step}'s idempotency key, or cover only one of several effects.`,
    fix: `Compare the arguments of ${undo} with those of ${step} in Temporal UI. Give ${undo} a key of its own, and run it for every effect.`,
  };
}
