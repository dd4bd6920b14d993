import { declined } from '../../core/declined.js';
import { entriesOf, type Journal } from '../../core/journal.js';
import { inWords } from '../../core/printable.js';
import { summariseEffects } from '../effect-summary.js';
import {
  causeOf,
  faultOf,
  lastEnd,
  wasFaulted,
  type Advice,
  type Evidence,
  type Explanation,
} from './explanation.js';
import {
  CANCELLED,
  failedUndo,
  forgottenUndo,
  futileUndo,
  ignoredNo,
  skippedOnRetry,
  unreportedStep,
} from './missing-undo.js';

/** The saga completed without the step's effect. */
function missingEffect(journal: Journal, step: string): Advice {
  const end = lastEnd(journal, step);
  if (!end)
    return {
      why: `The workflow completed without running ${step}, which it does run when there is no fault.`,
      fix: `Find the path that skips ${step}, such as a catch block or a promise that nothing awaits. Have it run ${step}, or undo the saga.`,
    };
  if (journal.effects?.some((row) => row.step === step && row.type === 'undone'))
    return {
      why: `${step} was undone, and the saga then went on to complete. If ${step} ran again, the service probably answered from its old idempotency key and did nothing.`,
      fix: `Once ${step} has been undone, end the saga as rolled back, or do ${step} again under a new key.`,
    };
  if (end.result !== 'ok')
    return {
      why: `${step} failed, and the workflow carried on as if it had succeeded. It catches the error, or does not await the step.`,
      fix: `Await ${step}, and let its failure undo the saga. If the saga may complete without it, list it under harmless in the suite.`,
    };
  if (wasFaulted(journal, end.at))
    return {
      why: `${step} returned normally although its call had failed. It catches the error, or does not check the reply's status.`,
      fix: `Have ${step} throw whenever its call did not succeed, so that Temporal retries it.`,
    };
  const no = declined(journal, end.at);
  if (no) return ignoredNo(step, no);
  if (end.at.attempt > 1) return skippedOnRetry(step);
  return {
    why: `${step} returned normally, but the suite finds no effect of it. Either it skipped its work, or the suite's effects do not read it.`,
    fix: `Check that ${step} waits for its write, and that effects returns a row for it under the step name "${step}".`,
  };
}

function advice(evidence: Evidence, kind: string, step: string): Advice {
  const { journal, breach } = evidence;
  const undo = journal.steps[step];
  switch (kind) {
    case 'missing':
      return missingEffect(journal, step);
    case 'futile':
      return futileUndo(journal, step);
    case 'compensation-failed':
      return failedUndo(journal, step);
    case 'unfinished-step':
      return unreportedStep(evidence, step);
    case 'cancelled':
      return CANCELLED;
    case 'abandoned':
      return {
        why: `A workflow that is ${journal.outcome.replace('-', ' ')} runs no more of its code, so it cannot undo its own steps.`,
        fix: 'Cancel the workflow instead, and keep its deadline in a timer. To be safe from the rest, record each step outside the workflow, and have a reconciler undo what closed workflows have left.',
      };
    case 'overdrawn':
      return {
        why: `${undo} assumes that ${step} had its effect, but a compensation also runs for a step that never got through.`,
        fix: `Have ${undo} look the effect up by ${step}'s key, and do nothing if it is not there.`,
      };
    case 'no-compensation':
      return { why: `The saga turned back after ${step}, which nothing undoes.`, fix: breach.advice! };
    case 'fallback':
      return {
        why: `The workflow takes a failure of ${step} to mean that it did nothing.`,
        fix: breach.advice!,
      };
    default:
      return forgottenUndo(evidence, step);
  }
}

/** What the services hold, in the names of the steps. */
function whatWasLeft(journal: Journal): string {
  const { present, missing, stranded } = summariseEffects(journal);
  const wasUndone = (step: string): boolean =>
    journal.effects?.some((row) => row.step === step && row.type === 'undone') ?? false;
  const parts = {
    'Still in effect': [...present, ...stranded.map(({ step }) => step)],
    Undone: missing.filter(wasUndone),
    'Not done': missing.filter((step) => !wasUndone(step)),
  };
  return Object.entries(parts)
    .flatMap(([label, steps]) => (steps.length > 0 ? `${label}: ${inWords(steps)}.` : []))
    .join(' ');
}

export function explainAtomic(evidence: Evidence): Explanation {
  const { journal, breach } = evidence;
  const { present } = summariseEffects(journal);
  const [kind, named] = causeOf(breach);
  const step = named || present.at(-1)!;
  const undo = journal.steps[step];
  const ran = entriesOf(journal, 'attempt-started').some(({ at }) => at.activity === undo);
  const told = ['overdrawn', 'no-compensation', 'fallback'].includes(kind);
  const undone = kind === 'fallback' ? [step] : told || journal.outcome === 'completed' ? [] : present;
  const missingUndos = [...new Set(undone.flatMap((each) => journal.steps[each] ?? []))];
  return {
    ...advice(evidence, kind, step),
    result: told ? `${breach.title}.` : whatWasLeft(journal),
    activity: ran && ['futile', 'compensation-failed', 'overdrawn'].includes(kind) ? undo! : step,
    missingUndos: missingUndos.length > 0 ? missingUndos : undefined,
  };
}

export function explainHonest(evidence: Evidence): Explanation {
  const { journal } = evidence;
  const { present, missing, stranded } = summariseEffects(journal);
  const result = `That is not what the services hold. ${whatWasLeft(journal)}`;
  if (journal.outcome === 'completed')
    return { result, activity: missing[0], ...missingEffect(journal, missing[0]!) };
  const left = [...present, ...stranded.map(({ step }) => step)];
  const common = {
    result,
    activity: left.at(-1),
    missingUndos: left.flatMap((step) => journal.steps[step] ?? []),
  };
  if (journal.outcome === 'needs-attention')
    return {
      ...common,
      why: 'The saga asked for an operator, but did not name all that is left to undo.',
      fix: 'Name every step that was started and has not been undone, including one that failed.',
    };
  const unreported = left.find((step) => lastEnd(journal, step)?.result !== 'ok');
  const undone = left.some((step) => lastEnd(journal, journal.steps[step] ?? ''));
  if (!undone && faultOf(journal, 'cancel')) return { ...common, ...CANCELLED };
  const undoable = left.find((step) => journal.steps[step]);
  if (!undone && !unreported && undoable && journal.plan.faults.length > 0)
    return { ...common, ...forgottenUndo(evidence, undoable) };
  return {
    ...common,
    why: unreported
      ? `The workflow takes a failure of ${unreported} to mean that it did nothing, but it had its effect.`
      : `The workflow reports a rollback although its compensations ${undone ? 'did not undo everything' : 'never ran'}.`,
    fix: "Undo every step that was started, and report a rollback only when every compensation has succeeded. If the saga did not mean a rollback, correct the suite's outcome function.",
  };
}
