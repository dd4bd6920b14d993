// Why a saga that completed left something else than it does with no fault.
import type { Journal } from '../../core/journal.js';
import { accountOf } from '../../operations/account.js';
import { lastAttempt, swallowedCall } from '../../operations/operation.js';
import type { Step } from '../../operations/steps.js';
import { endStateOf } from '../end-state.js';
import type { Advice } from './explanation.js';
import { swallowedError } from './futile-undo.js';
import { skippedOnRetry } from './missing-undo.js';

/** An activity that hid a failed call may have handed on a wrong result, which a later one then acted on. */
export function wrongResult(journal: Journal, step: string): Advice | undefined {
  const call = accountOf(journal).operations.map(swallowedCall).find(Boolean);
  if (!call || call.at.activity === step) return undefined;
  const { activity } = call.at;
  return {
    why: `${activity} returned normally although ${call.at.call} had failed, so its result was probably empty or cut short. The workflow took it for the whole truth, and so did ${step}.`,
    fix: swallowedError(activity).fix,
  };
}

/** The saga completed without the step's effect. */
export function missingEffect(
  journal: Journal,
  { name, operations, undone, basis, undos, made }: Step,
): Advice {
  const last = operations.at(-1);
  const things = endStateOf(journal).missing.find(({ step }) => step.name === name)?.things ?? [];
  const harmless = (advice: Advice): Advice =>
    things.length === 0 || basis === 'unseen' || (undos.length > 0 && made.length === 0)
      ? advice
      : {
          ...advice,
          fix: `${advice.fix} If the saga may do without that write, add harmless: ['${things.join("', '")}'] to the suite.`,
        };
  const retried = accountOf(journal).operations.find(({ attempts }) => attempts.length > 1);
  if (!last)
    return (
      wrongResult(journal, name) ?? {
        why: `The workflow completed without running ${name}, which it does run when there is no fault.${retried?.workflowSaw === 'value' ? ` The retry of ${retried.activity} may have returned something else than a first attempt does.` : ''}`,
        fix: `Find the path that skips ${name}, such as a catch block or a promise that nothing awaits. Have it run ${name}, or undo the saga.`,
      }
    );
  if (undone)
    return {
      why: `${name} was undone, and the saga then went on to complete. If ${name} ran again, the service probably answered from its old idempotency key and did nothing.`,
      fix: `Once ${name} has been undone, end the saga as rolled back, or do ${name} again under a new key.`,
    };
  if (operations.some(({ workflowSaw }) => workflowSaw !== 'value'))
    return {
      why: `${name} failed, and the workflow carried on as if it had succeeded. It catches the error, or does not await the step.`,
      fix: `Await ${name}, and let its failure undo the saga. If the saga may complete without it, list it under harmless in the suite.`,
    };
  if (operations.some((each) => lastAttempt(each).faults.some(({ kind }) => kind !== 'run-twice')))
    return harmless(swallowedError(name));
  if (operations.some(({ attempts }) => attempts.length > 1)) return skippedOnRetry(name);
  return (
    wrongResult(journal, name) ??
    (basis === 'ledger'
      ? {
          why: `${name} returned normally, but the suite finds no effect of it. Either it skipped its work, or the suite's effects do not read it.`,
          fix: `Check that ${name} waits for its write, and that effects returns a row for it under the step name "${name}".`,
        }
      : harmless({
          why: `${name} returned normally, but did less than it does with no fault. It may have been given other arguments, or have found other data.`,
          fix: `Compare the arguments of ${name} with those of the clean trial in Temporal UI.`,
        }))
  );
}
