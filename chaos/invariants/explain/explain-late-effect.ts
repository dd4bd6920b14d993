import { accountOf } from '../../operations/account.js';
import { hadEffect } from '../wording.js';
import { faultOf, startsOf, undoOf, type Advice, type Evidence, type Explanation } from './explanation.js';
import { lateRequest, parallelBranch, WAIT_FOR_STEP } from './missing-undo.js';

function advice({ journal }: Evidence, step: string, undo: string): Advice {
  const late = lateRequest(step, undo);
  if (faultOf(journal, 'late-effect')) return late;
  if (startsOf(journal, step).some(({ at }) => at.occurrence > 1))
    return {
      why: `The workflow ran ${step} again after ${undo} had undone it, as the same operation.`,
      fix: `${late.fix} If a second try is meant, give its row in the suite's effects its own operation.`,
    };
  if (faultOf(journal, 'cancel'))
    return {
      why: `The workflow ran ${undo} without waiting for ${step}. By default, a cancelled activity fails in the workflow at once, while its code runs on.`,
      fix: WAIT_FOR_STEP,
    };
  return parallelBranch(journal, step) ?? late;
}

export function explainLateEffect(evidence: Evidence): Explanation {
  const step = evidence.breach.cause;
  const undo = undoOf(evidence.journal, step);
  return {
    ...advice(evidence, step, undo),
    result: `${step} ${hadEffect(accountOf(evidence.journal).steps.get(step)!)} after ${undo} had run.`,
    activity: step,
  };
}
