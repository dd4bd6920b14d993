import type { Journal } from '../../core/journal.js';
import { inWords } from '../../core/printable.js';
import { accountOf } from '../../operations/account.js';
import type { Step } from '../../operations/steps.js';
import { endStateOf } from '../end-state.js';
import { followsFrom } from '../required.js';
import { surplusIn } from '../surplus.js';
import { describeThing, namesOf, sentence } from '../wording.js';
import {
  causeOf,
  faultOf,
  lastEnd,
  operationsOf,
  undoOf,
  type Advice,
  type Evidence,
  type Explanation,
} from './explanation.js';
import { futileUndo } from './futile-undo.js';
import { missingEffect, wrongResult } from './missing-effect.js';
import { CANCELLED, failedUndo, forgottenUndo, unreportedStep } from './missing-undo.js';

/** A step that cannot be undone and that rests on this one. To undo this one would take back what has been paid for. */
function paidFor(journal: Journal, step: string): Step | undefined {
  // What follows a step that failed is the saga's response, and does not rest on it.
  if (accountOf(journal).steps.get(step)?.operations.at(-1)?.workflowSaw !== 'value') return undefined;
  return endStateOf(journal).lasting.find(
    (each) => each.listed && followsFrom(each, step) && !journal.harmless?.includes(each.name),
  );
}

const GO_FORWARD =
  'Let that step and every later one retry until they succeed, with no maximumAttempts, inside CancellationScope.nonCancellable().';

function onlyForward(step: string, { name }: Step): Advice {
  return {
    why: `The saga stopped after ${name}, which nothing undoes. To undo ${step} now would leave ${name} standing without it.`,
    fix: `Do not turn back once ${name} has begun. ${GO_FORWARD} Then add pointOfNoReturn: '${name}' to the suite. Or give ${name} a compensation, and undo both.`,
  };
}

function advice(evidence: Evidence, kind: string, step: string): Advice {
  const { journal } = evidence;
  const { steps, outcome } = accountOf(journal);
  const undo = undoOf(journal, step);
  switch (kind) {
    case 'missing':
      return missingEffect(journal, steps.get(step)!);
    case 'extra':
      return (
        wrongResult(journal, step) ?? {
          why: `The workflow heard of no failure, and yet ${step} did more. A retry has probably returned something else than a first attempt does, or ${step} hides an error.`,
          fix: `Have a repeat return the result of the first run, and have each activity throw when a call fails. If this does no harm, list ${step} under harmless in the suite.`,
        }
      );
    case 'futile':
      return futileUndo(journal, step);
    case 'compensation-failed':
      return failedUndo(journal, step);
    case 'unfinished-step':
      return unreportedStep(evidence, step);
    case 'kept':
      return lastEnd(journal, undo)?.result === 'ok'
        ? futileUndo(journal, step)
        : {
            why: `${undo} failed or was skipped, and the workflow completed all the same.`,
            fix: `Run ${undo} in a finally block, and let it retry until it succeeds.`,
          };
    case 'cancelled':
      return CANCELLED;
    case 'abandoned':
      return {
        why: `A workflow that is ${outcome.replace('-', ' ')} runs no more of its code, so it cannot undo its own steps.`,
        fix: 'Cancel the workflow instead, and keep its deadline in a timer. To be safe from the rest, record each step outside the workflow, and have a reconciler undo what closed workflows have left.',
      };
    case 'overdrawn':
      return {
        why: `${undo} assumes that ${step} had its effect, but a compensation also runs for a step that never got through.`,
        fix: `Have ${undo} look the effect up by ${step}'s key, and do nothing if it is not there.${steps.get(step)?.basis === 'store' ? ' If the number is no amount, but a status for instance, list its column under harmless in the suite.' : ''}`,
      };
    case 'no-compensation':
      return {
        why: `The saga turned back after ${step}, which nothing undoes.`,
        fix: `Give ${step} a compensation, or retry it until it succeeds and undo nothing after it. If its effect may stay, as a notification's may, add harmless: ['${step}'] to the suite.`,
      };
    case 'fallback':
      return {
        why: `The workflow takes a failure of ${step} to mean that it did nothing.`,
        fix: `A step that fails may have had its effect. Undo ${step} before taking ${endStateOf(journal).doubled.find((each) => each.step.name === step)?.fallback.name}.`,
      };
    case 'turned-back':
    case 'gave-up':
      return {
        why: `${journal.pointOfNoReturn} had its effect, and the workflow then ${kind === 'gave-up' ? 'stopped at a failure that would have passed, or at a cancellation' : 'undid the steps before it'}.`,
        fix: `Undo nothing once ${journal.pointOfNoReturn} has begun, unless it is clearly refused. ${GO_FORWARD}`,
      };
    default:
      return forgottenUndo(evidence, step);
  }
}

/** What the services hold, in the names of the steps. */
function whatWasLeft(journal: Journal): string {
  const { present, missing, stranded } = endStateOf(journal);
  const left = [...present, ...stranded.map(({ step }) => step)].filter(
    (step) => !missing.some((each) => each.step === step),
  );
  const gone = missing.flatMap(({ step, has }) => (has === 0 && step.standing.length === 0 ? step : []));
  const parts = {
    'Still in effect': left.filter(({ basis }) => basis !== 'unseen'),
    'Ran, and not undone': left.filter(({ basis }) => basis === 'unseen'),
    Undone: gone.filter(({ undone }) => undone),
    'Not done': gone.filter(({ undone }) => !undone),
  };
  const partial = missing.flatMap(({ step, has, needs, things }) => {
    const lacks = things.length > 0 && step.basis !== 'unseen' ? `, and lacks ${inWords(things)}` : '';
    return gone.includes(step)
      ? []
      : `In part: ${step.name}, which has ${has} of its ${needs} effects${lacks}.`;
  });
  return [
    ...Object.entries(parts).flatMap(([label, steps]) =>
      steps.length > 0 ? `${label}: ${inWords(namesOf(steps))}.` : [],
    ),
    ...partial,
  ].join(' ');
}

function surplusOf(journal: Journal, name: string): string {
  const { step, effects, expected } = surplusIn(journal).find(
    (each) => each.step.name === name && each.form === 'count',
  )!;
  const seen = step.basis === 'ledger' ? `${name} had ${effects.length} effects` : describeThing(effects);
  return sentence(`${seen}, against ${expected} with no fault`);
}

export function explainAtomic(evidence: Evidence): Explanation {
  const { journal, breach } = evidence;
  const { present } = endStateOf(journal);
  const [kind, named] = causeOf(breach);
  const step = named || present.at(-1)!.name;
  const undo = undoOf(journal, step);
  const result =
    kind === 'extra'
      ? surplusOf(journal, step)
      : ['overdrawn', 'no-compensation', 'fallback', 'turned-back', 'kept'].includes(kind)
        ? sentence(breach.title)
        : whatWasLeft(journal);
  const isLeft = [
    'futile',
    'compensation-failed',
    'unfinished-step',
    'cancelled',
    'abandoned',
    'never-undone',
  ].includes(kind);
  const pivot = ['never-undone', 'cancelled'].includes(kind) && paidFor(journal, step);
  if (pivot) return { ...onlyForward(step, pivot), result, activity: pivot.name };
  const undone = kind === 'fallback' ? [step] : isLeft ? namesOf(present) : [];
  const missingUndos = [...new Set(undone.map((each) => undoOf(journal, each)))];
  const isUndosFault =
    operationsOf(journal, undo).length > 0 && ['futile', 'compensation-failed', 'overdrawn'].includes(kind);
  return {
    ...advice(evidence, kind, step),
    result,
    activity: isUndosFault ? undo : step,
    missingUndos: missingUndos.length > 0 ? missingUndos : undefined,
  };
}

export function explainHonest(evidence: Evidence): Explanation {
  const { journal } = evidence;
  const { outcome } = accountOf(journal);
  const { present, missing, stranded } = endStateOf(journal);
  const result = `That is not what we saw. ${whatWasLeft(journal)}`;
  if (outcome === 'completed')
    return { result, activity: missing[0]!.step.name, ...missingEffect(journal, missing[0]!.step) };
  const left = namesOf([...present, ...stranded.map(({ step }) => step)]);
  const common = {
    result,
    activity: left.at(-1),
    missingUndos: present.map(({ name }) => undoOf(journal, name)),
  };
  if (outcome === 'needs-attention')
    return {
      ...common,
      why: 'The saga asked for an operator, but did not name all that is left to undo.',
      fix: 'Name every step that was started and has not been undone, including one that failed.',
    };
  const unreported = left.find((step) => lastEnd(journal, step)?.result !== 'ok');
  const undone = present.find(({ undos }) => undos.some((undo) => lastEnd(journal, undo)));
  const pivot = !undone && present[0] && paidFor(journal, present[0].name);
  if (pivot) return { result, activity: pivot.name, ...onlyForward(present[0]!.name, pivot) };
  if (!undone && faultOf(journal, 'cancel')) return { ...common, ...CANCELLED };
  if (!undone && !unreported && present[0] && journal.plan.faults.length > 0)
    return { ...common, ...forgottenUndo(evidence, present[0].name) };
  if (undone && lastEnd(journal, undoOf(journal, undone.name))?.result === 'ok')
    return { ...common, activity: undoOf(journal, undone.name), ...futileUndo(journal, undone.name) };
  return {
    ...common,
    why: unreported
      ? `The workflow takes a failure of ${unreported} to mean that it did nothing, but it had its effect.`
      : `The workflow reports a rollback although its compensations ${undone ? 'did not undo everything' : 'never ran'}.`,
    fix: "Undo every step that was started, and report a rollback only when every compensation has succeeded. If the saga did not mean a rollback, correct the suite's outcome function.",
  };
}
