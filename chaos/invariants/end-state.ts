// What a saga left behind, set against how it ended.
import { perJournal, type Journal } from '../core/journal.js';
import { allUndos } from '../core/steps.js';
import { accountOf } from '../operations/account.js';
import { boundsOf } from '../operations/operation.js';
import type { Step } from '../operations/steps.js';
import { fallbacksIn, followsFrom, newSteps, shortfallOf, stands, type Shortfall } from './required.js';

export interface Stranded {
  step: Step;
  /** A step that it followed from, and that was undone. */
  undone: Step;
}

/** All but the last three hold on every reading of the bounds, and whatever the saga's authors meant. */
export interface EndState {
  /** Steps that can be undone, with an effect that is still there. */
  present: Step[];
  /** Steps that a completed saga has, and that lack some or all of their effects. */
  missing: Shortfall[];
  /** Steps with no compensation that are in effect. */
  lasting: Step[];
  /** Those of them that are not harmless, and that rest on a step that was undone. */
  stranded: Stranded[];
  /** Steps that failed and are in effect, beside the fallback that was to replace them. */
  doubled: { step: Step; fallback: Step }[];
  /** The suite's point of no return, if the saga passed it and did not complete. */
  past?: Step;
  /** Steps with no compensation that the workflow chose to complete without. */
  skipped: Shortfall[];
  /** Stranded, unless the suite lacks a line. */
  mayStay: Stranded[];
  /** Steps that are wrongly there, or wrongly missing, on some reading of their bounds. */
  unsure: Step[];
}

function isUsedUp(journal: Journal, { name }: Step): boolean {
  return Object.entries(journal.usesUp ?? {}).some(
    ([later, earlier]) =>
      [earlier].flat().includes(name) && boundsOf(accountOf(journal).steps.get(later)?.made ?? []).least > 0,
  );
}

/** The first step that `step` followed from, among those that were undone. */
function undoneBeneath(journal: Journal, step: Step, gone: Step[]): Step | undefined {
  const { baseline, outcome } = accountOf(journal);
  if (outcome === 'completed' || journal.harmless?.includes(step.name)) return undefined;
  // A step that starts once the undoing is over, such as an apology, builds on nothing. A step of the usual way does.
  const usual =
    outcome === 'compensated' && baseline?.outcome === 'completed' && baseline.done.includes(step.name);
  return gone.find(
    ({ name, undos }) => followsFrom(step, name) && (usual || !undos.some((undo) => followsFrom(step, undo))),
  );
}

/** As a status is: once the saga had turned back, the step ran with other arguments, and wrote over each row that it had set. */
function wasSetAgain(journal: Journal, { operations, standing }: Step): boolean {
  const undos = allUndos(journal.steps);
  const turn = accountOf(journal).operations.find(
    ({ workflowSaw, activity }) => workflowSaw !== 'value' || undos.includes(activity),
  );
  const last = operations.at(-1);
  if (!turn || !last || last.place <= turn.place) return false;
  if (operations.some((each) => each !== last && each.args === last.args)) return false;
  const rows = new Set(last.effects.map(({ row }) => row));
  return standing.every(({ thing, row, amount }) => thing.startsWith('update ') && !amount && rows.has(row));
}

/** Whether it is for the suite to say if the saga may complete without the step. */
function mayBeOptional(journal: Journal, { undos, operations }: Step): boolean {
  const { hadChoice, outcome } = accountOf(journal);
  if (outcome !== 'completed' || undos.length > 0) return false;
  const wasTold =
    operations.length > 0 ? operations.some(({ workflowSaw }) => workflowSaw !== 'value') : hadChoice;
  const tookOther = newSteps(journal).length > 0;
  return tookOther || (wasTold && !journal.harmless);
}

function endStateFor(journal: Journal): EndState {
  const { outcome, reactions, steps, byActivity } = accountOf(journal);
  const all = [...steps.values()].filter((step) => !isUsedUp(journal, step));
  const fallbacks = fallbacksIn(journal);
  const short = all
    .filter(
      (step) => (step.listed || outcome === 'completed') && !fallbacks.some((each) => each.step === step),
    )
    .flatMap((step) => shortfallOf(journal, step) ?? []);
  const skipped = short.filter(({ step }) => mayBeOptional(journal, step));

  const gone = all.filter(({ undone, standing }) => undone && standing.length === 0);
  const resting = all.flatMap((step) => {
    const undone = step.undos.length === 0 && step.standing.length > 0 && undoneBeneath(journal, step, gone);
    return undone ? { step, undone } : [];
  });
  // It may have changed nothing, or an activity that the suite does not know may have undone it, or it did so itself.
  const isSure = ({ step }: Stranded): boolean =>
    step.listed &&
    !wasSetAgain(journal, step) &&
    step.basis !== 'unseen' &&
    (step.basis === 'ledger' || reactions.length === 0);
  // A step that came first, or ran in another branch, rests on nothing. The saga has still turned back and kept it.
  const turnedBack = Math.min(
    ...gone.flatMap(({ undos }) => undos.map((undo) => byActivity.get(undo)?.[0]!.place ?? Infinity)),
  );
  const beside = all.flatMap((step) =>
    outcome !== 'completed' &&
    gone[0] &&
    step.undos.length === 0 &&
    (step.operations[0]?.place ?? Infinity) < turnedBack &&
    !journal.harmless?.includes(step.name) &&
    !resting.some((each) => each.step === step)
      ? { step, undone: gone[0] }
      : [],
  );
  const pivot = steps.get(journal.pointOfNoReturn ?? '');
  const mayBeLeft = all.filter(
    (step) =>
      outcome !== 'completed' &&
      step.standing.length > 0 &&
      (step.undos.length > 0 || resting.some((each) => each.step === step)),
  );
  return {
    present: all.filter((step) => stands(step) && step.undos.length > 0),
    missing: short.filter((each) => each.sure && !skipped.includes(each)),
    lasting: all.filter((step) => stands(step) && step.undos.length === 0),
    stranded: resting.filter((each) => stands(each.step) && isSure(each)),
    // In a loop, what stands may be an earlier round's.
    doubled: fallbacks.filter(
      ({ step, fallback }) =>
        stands(step) &&
        followsFrom(fallback, step.name) &&
        step.operations.slice(0, -1).every(({ workflowSaw }) => workflowSaw !== 'value'),
    ),
    past: pivot && stands(pivot) && outcome !== 'completed' ? pivot : undefined,
    skipped,
    mayStay: [...resting.filter((each) => !isSure(each)), ...beside].filter(({ step }) => stands(step)),
    unsure: [
      ...mayBeLeft.filter((step) => !stands(step)),
      ...short.flatMap((each) =>
        outcome === 'completed' && !each.sure && !skipped.includes(each) ? each.step : [],
      ),
    ],
  };
}

export const endStateOf = perJournal(endStateFor);

/** What a workflow that undoes nothing has left in effect when it stopped halfway. */
export function leftBehind(journal: Journal): Step[] {
  const { harmless = [], steps } = journal;
  const { lasting, missing } = endStateOf(journal);
  const claims = ['completed', 'needs-attention'].includes(accountOf(journal).outcome);
  if (claims || allUndos(steps).length > 0) return [];
  return lasting.filter(
    (step) =>
      step.listed &&
      step.basis !== 'unseen' &&
      !harmless.includes(step.name) &&
      missing.some((each) => each.step !== step),
  );
}

/** Whether there was an effect that could have been wrongly left or missed, or else why not. */
export function couldBeLeft(journal: Journal): true | string {
  const steps = [...accountOf(journal).steps.values()];
  return (
    (journal.outcome !== 'unfinished' &&
      steps.some(
        ({ made, undone, name, undos }) =>
          (made.length > 0 || undone) && (undos.length > 0 || !journal.harmless?.includes(name)),
      )) ||
    'no step had an effect that matters'
  );
}

/** Whether a parked saga names every step to be undone or, if it can only go forward, the one that holds it up. */
export function namesWhatIsLeft(journal: Journal): boolean {
  const { present, missing, stranded, past } = endStateOf(journal);
  // An agent's name, `pay`, stands for its tools, such as `pay.charge`.
  // An item, `pay[2]`, and a child saga's step, `bill/pay`, stand for `pay`.
  const names = journal.left.flatMap((name) => [
    name,
    name
      .replace(/\[("(\\.|[^"\\])*"|[^\]]*)\]/g, '')
      .split('/')
      .at(-1),
  ]);
  const named = ({ name: step }: Step): boolean =>
    names.some((name) => step === name || step.startsWith(`${name}.`));
  const lacking = missing.map(({ step }) => step);
  const heldUp =
    (past !== undefined || lacking.every(({ undos }) => undos.length === 0)) && lacking.some(named);
  return (
    stranded.every(({ step }) => named(step)) && (heldUp || lacking.length === 0 || present.every(named))
  );
}
