import type { Journal } from '../core/journal.js';
import { inWords, plural } from '../core/printable.js';
import { allUndos } from '../core/steps.js';
import type { Breach } from '../core/verdict.js';
import { accountOf } from '../operations/account.js';
import { isOfRequests, lastAttempt, ranWell, swallowedCall } from '../operations/operation.js';
import type { Step } from '../operations/steps.js';
import { atomicDoubts } from './atomic-doubts.js';
import { couldBeLeft, endStateOf, leftBehind, namesWhatIsLeft } from './end-state.js';
import { explainAtomic } from './explain/explain-atomic.js';
import type { Invariant } from './invariant.js';
import { keptSteps, type Shortfall } from './required.js';
import { surplusIn } from './surplus.js';
import { describeThing, hadEffect, inEffect, list, namesOf } from './wording.js';

type Diagnosis = Pick<Breach, 'title' | 'cause' | 'orCause' | 'step'>;

/** Whether the workflow surely heard that the step had succeeded. */
function reportedSuccess(journal: Journal, { name, operations: own }: Step): boolean {
  const { operations, faults, steps } = accountOf(journal);
  const last = own.at(-1);
  if (last?.workflowSaw !== 'value') return false;
  // A time-out or a cancellation can overtake the news, unless the workflow had already built on it.
  const overtaken = faults.find(
    (fault) => lastAttempt(last).faults.includes(fault) || fault.kind === 'cancel',
  );
  return (
    !overtaken ||
    operations.some(
      ({ follows, activity, place }) =>
        follows.includes(name) && (steps.has(activity) || place < overtaken.place),
    )
  );
}

function missingTitle([{ step, has, needs }, ...others]: [Shortfall, ...Shortfall[]]): string {
  if (has > 0)
    return `${step.name} did ${has} of its ${needs} ${isOfRequests(step.basis) ? 'writes' : step.basis === 'unseen' ? 'runs' : 'changes'}`;
  const names = [step, ...others.flatMap((other) => (other.has === 0 ? other.step : []))];
  return `${list(namesOf(names))} ${step.basis === 'unseen' ? 'did not run to an end' : 'left no effect'}`;
}

/** Mistakes in the workflow's logic get a cause with no step in it: they show at every step alike. */
export function diagnose(journal: Journal): Diagnosis {
  const { outcome, byActivity, faults, operations } = accountOf(journal);
  const { present, missing } = endStateOf(journal);
  if (outcome === 'completed')
    return { title: missingTitle(missing as [Shortfall]), cause: `missing/${missing[0]!.step.name}` };

  const undosOf = ({ undos }: Step, test: (own: typeof operations) => boolean): string[] =>
    undos.filter((undo) => test(byActivity.get(undo) ?? []));
  const neverRan = (step: Step): string[] => undosOf(step, ({ length }) => length === 0);
  const gaveOut = (step: Step): string[] => undosOf(step, (own) => own.length > 0 && !own.some(ranWell));
  const ranInVain = (step: Step): string[] =>
    Array.isArray(journal.steps[step.name]) && neverRan(step).length + gaveOut(step).length > 0
      ? []
      : undosOf(step, (own) => own.some(ranWell));

  const futile = present.find((step) => ranInVain(step).length > 0);
  if (futile) {
    const all = futile.undone ? 'all of ' : '';
    return {
      title: `${inWords(ranInVain(futile))} ran, yet did not undo ${all}${futile.name}`,
      cause: `futile/${futile.name}`,
    };
  }
  const failed = present.find((step) => gaveOut(step).length > 0);
  if (failed)
    return {
      title: `${inWords(gaveOut(failed))} failed, and the saga gave up on it`,
      cause: 'compensation-failed',
      step: failed.name,
    };
  if (outcome === 'terminated' || outcome === 'timed-out')
    return { title: `nothing undid the saga once its workflow was ${outcome}`, cause: 'abandoned' };

  const cancelled = faults.find(({ kind }) => kind === 'cancel');
  const undos = allUndos(journal.steps);
  const undoneSince = operations.some(
    ({ activity, place }) => undos.includes(activity) && place > (cancelled?.place ?? 0),
  );
  const onCancel = cancelled && !undoneSince ? 'cancelled' : undefined;
  const earlier = present.find((step) => reportedSuccess(journal, step));
  if (!earlier) {
    const title = `${present[0]!.name} ${hadEffect(present[0]!)} but did not report it, and was never undone`;
    return { title, cause: 'unfinished-step', orCause: onCancel, step: present[0]!.name };
  }
  if (onCancel) return { title: 'once it was cancelled, the saga started no compensation', cause: onCancel };
  return { title: `${inWords(neverRan(earlier))} never ran`, cause: `never-undone/${earlier.name}` };
}

/** Past that point the saga may stop only where a step is refused for good. */
function pastReturn(journal: Journal, { name }: Step): Breach[] {
  const { steps, operations, outcome, turned } = accountOf(journal);
  const expected = `every step, once ${name} is in effect`;
  const undone = namesOf(
    [...steps.values()].filter(({ undone, standing }) => undone && standing.length === 0),
  );
  const observed = `${name} in effect, ${list(undone)} undone`;
  if (undone.length > 0)
    return [
      {
        title: `the saga turned back after ${name}, its point of no return`,
        expected,
        observed,
        cause: 'turned-back',
        step: name,
      },
    ];
  const lacking = endStateOf(journal).missing.map(({ step }) => step.name);
  const refused =
    turned.length > 0 ||
    operations.some((each) => lastAttempt(each).ended?.result === 'refused' && each.activity !== name);
  if (lacking.length === 0 || refused || outcome === 'needs-attention') return [];
  const title = `the saga gave up after ${name}, its point of no return`;
  return [
    {
      title,
      expected,
      observed: `${name} in effect, ${list(lacking)} not`,
      cause: 'gave-up',
      step: lacking[0],
    },
  ];
}

function beyondTheUsual(journal: Journal): Breach[] {
  const swallowed = accountOf(journal).operations.some(swallowedCall);
  return surplusIn(journal)
    .filter(
      ({ form, step }, index, all) =>
        form === 'count' && all.findIndex((each) => each.form === form && each.step === step) === index,
    )
    .map(({ step, effects, expected }) => ({
      title: `${step.name} did more than it does with no fault`,
      expected: `${plural(expected, 'effect')}, as in the clean trial`,
      observed:
        step.basis === 'ledger'
          ? `${effects.length} (${list(effects.flatMap(({ detail }) => detail ?? []))})`
          : describeThing(effects),
      cause: `extra/${step.name}`,
      mayBeChance: !swallowed || undefined,
    }));
}

export const atomic: Invariant = {
  name: 'atomic',
  description: 'In the end either every step is in effect, or every step that took effect has been undone.',
  evidence: (journal) => ({ atomic: couldBeLeft(journal) }),
  explains: ['honest', 'recovers', 'own'],
  check(journal) {
    const { steps, outcome } = accountOf(journal);
    if (outcome === 'unfinished') return [];
    const { present, missing, stranded, doubled, past, unsure } = endStateOf(journal);
    const overdrawn = [...steps.values()].filter((step) => step.overdrawn);
    if (overdrawn.length > 0) {
      return overdrawn.map(({ name, undos, basis }) => ({
        title: `${inWords(undos) || 'a compensation'} undid an effect that ${name} never had`,
        expected: 'it to find nothing to undo',
        observed: basis === 'ledger' ? 'an "undone" row with no "done" row' : 'more put back than was taken',
        cause: `overdrawn/${name}`,
      }));
    }
    if (past) return pastReturn(journal, past);
    if (outcome === 'needs-attention' && namesWhatIsLeft(journal)) return [];

    const expected = 'every effect, or none';
    const whole = present.filter((step) => !missing.some((each) => each.step === step));
    const parts = missing.flatMap(({ step }) =>
      present.includes(step) ? `part of ${step.name} in effect` : [],
    );
    const standing = [...(whole.length > 0 ? [inEffect(whole)] : []), ...parts].join(', ');
    const lacking = missing.map(({ step, has }) => (has > 0 ? `the rest of ${step.name}` : step.name));
    // A saga that claims a rollback is wrong to keep a step, whatever became of the others.
    if (outcome === 'compensated') lacking.push(...unsure.map(({ name }) => `perhaps ${name}`));
    const isMixed = lacking.length > 0 && present.length > 0;
    return [
      ...(isMixed ? [{ ...diagnose(journal), expected, observed: `${standing}, ${list(lacking)} not` }] : []),
      ...stranded.map(({ step: { name }, undone }) => ({
        title: `${name} has no compensation, and stayed in effect when ${undone.name} was undone`,
        expected,
        observed: `${name} in effect, ${undone.name} undone`,
        cause: `no-compensation/${name}`,
      })),
      ...(journal.allOrNothing ? leftBehind(journal) : []).map(({ name }) => ({
        title: `${name} has no compensation, and stayed in effect when the saga gave up`,
        expected,
        observed: `${name} in effect, ${list(lacking)} not`,
        cause: `no-compensation/${name}`,
      })),
      ...doubled.map(({ step, fallback }) => ({
        title: `${step.name} failed but ${hadEffect(step)}, and so did its fallback ${fallback.name}`,
        expected: 'one of the two in effect',
        observed: `${step.name} and ${inEffect([fallback])}`,
        cause: `fallback/${step.name}`,
      })),
      ...keptSteps(journal).map((step) => ({
        title: `the saga completed, and did not undo ${step.name} as it does with no fault`,
        expected: `${inWords(step.undos)} to undo it`,
        observed: inEffect([step]),
        cause: `kept/${step.name}`,
      })),
      ...(missing.length === 0 ? beyondTheUsual(journal) : []),
    ];
  },
  doubts: (journal) => (journal.outcome === 'unfinished' ? [] : atomicDoubts(journal)),
  explain: explainAtomic,
};
