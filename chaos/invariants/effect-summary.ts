import { declined, wentWell } from '../core/declined.js';
import { byOperation, tally } from '../core/effects.js';
import { entriesOf, schedulingsOf, type Journal } from '../core/journal.js';

export interface EffectSummary {
  /** Steps that can be undone, with an effect that is still there. */
  present: string[];
  /** Steps that a completed saga has, and that lack some or all of their effects. */
  missing: string[];
  /** Steps for which something was undone that had never been done. */
  overdrawn: string[];
  /** Steps with no compensation that are in effect. */
  lasting: string[];
  /** Those of them that are not harmless, with a step that they followed from and that was undone. */
  stranded: { step: string; undone: string }[];
  /** Steps that failed and are in effect, beside the fallback that was to replace them. */
  doubled: { step: string; fallback: string }[];
}

function followsFrom(journal: Journal, step: string, earlier: string): boolean {
  return entriesOf(journal, 'attempt-started').some(
    ({ at, follows }) => at.activity === step && follows.includes(earlier),
  );
}

/** The steps that a completed saga has, once for each of their operations. */
function required(
  journal: Journal,
  stands: (step: string) => boolean,
): Pick<EffectSummary, 'doubled'> & { needed: string[] } {
  const { steps, baseline, outcome, harmless } = journal;
  const ranWell = (step: string): boolean =>
    entriesOf(journal, 'attempt-ran').some((ran) => ran.at.activity === step && wentWell(journal, ran));
  const clean = baseline?.outcome === 'completed' ? baseline.done : undefined;
  if (outcome !== 'completed')
    return { needed: (clean ?? Object.keys(steps)).filter((step) => !harmless?.includes(step)), doubled: [] };

  // An input need not take every step. Until a suite says which are harmless, any with no compensation may be.
  const usual = clean ?? Object.keys(steps).filter(ranWell);
  const needed = usual.filter((step) => steps[step] !== null || (harmless && !harmless.includes(step)));
  // Each step with a compensation that the clean trial did not take stands in for one that failed.
  const fallbacks = Object.keys(steps).filter(
    (step) => baseline && steps[step] !== null && !usual.includes(step) && stands(step),
  );
  function failed(step: string): boolean {
    const last = entriesOf(journal, 'attempt-ended').findLast(({ at }) => at.activity === step);
    return last ? !wentWell(journal, last) : !stands(step);
  }
  const replaced = [...new Set(needed)].filter(failed).slice(0, fallbacks.length);
  // In a loop, what stands may be an earlier round's.
  const doubled = replaced.flatMap((step) => {
    const fallback = fallbacks.find((each) => followsFrom(journal, each, step));
    const refusals = entriesOf(journal, 'attempt-ended').filter(
      ({ at, result }) => at.activity === step && result === 'ok' && declined(journal, at),
    );
    return fallback && stands(step) && (schedulingsOf(journal)[step]?.ok ?? 0) <= refusals.length
      ? { step, fallback }
      : [];
  });
  return { needed: needed.filter((step) => !replaced.includes(step)), doubled };
}

/** The first step that `step` followed from, among those that were undone. */
function undoneBeneath(journal: Journal, step: string, undone: string[]): string | undefined {
  const { steps, baseline, outcome } = journal;
  // A step that starts once the undoing is over, such as an apology, builds on nothing. A step of the usual way does.
  const usual =
    outcome === 'compensated' && baseline?.outcome === 'completed' && baseline.done.includes(step);
  return undone.find(
    (earlier) =>
      followsFrom(journal, step, earlier) && (usual || !followsFrom(journal, step, steps[earlier]!)),
  );
}

export function summariseEffects(journal: Journal): EffectSummary {
  const { steps, effects = [], outcome, harmless } = journal;
  const operations = byOperation(effects).map((rows) => ({ step: rows[0]!.step, ...tally(rows) }));
  const inEffect = (step: string): number =>
    operations.filter((each) => each.step === step && each.done > each.undone).length;
  const { needed, doubled } = required(journal, (step) => inEffect(step) > 0);
  const standing = Object.keys(steps).filter((step) => inEffect(step) > 0);
  const lasting = standing.filter((step) => steps[step] === null);
  const gone = operations.flatMap(({ step, undone }) => (undone > 0 && inEffect(step) === 0 ? step : []));
  return {
    present: standing.filter((step) => steps[step] !== null),
    missing: [...new Set(needed)].filter(
      (step) => inEffect(step) < needed.filter((each) => each === step).length,
    ),
    overdrawn: [
      ...new Set(operations.flatMap(({ step, done, undone }) => (done === 0 && undone > 0 ? step : []))),
    ],
    lasting,
    stranded: lasting.flatMap((step) => {
      const undone =
        outcome !== 'completed' && !harmless?.includes(step) && undoneBeneath(journal, step, gone);
      return undone ? { step, undone } : [];
    }),
    doubled,
  };
}

/** Whether there was an effect that could have been wrongly left or missed, or else why not. */
export function couldBeLeft({ steps, effects = [] }: Journal, anyStep = false): true | string {
  return (
    effects.some(({ step }) => anyStep || steps[step] !== null) || 'no step with a compensation had an effect'
  );
}

/** Whether a parked saga names every step to be undone or, if it can only go forward, the one that holds it up. */
export function namesWhatIsLeft(
  { left, steps }: Journal,
  { present, missing, stranded }: EffectSummary,
): boolean {
  // An agent's name, `pay`, stands for its tools, such as `pay.charge`.
  // An item, `pay[2]`, and a child saga's step, `bill/pay`, stand for `pay`.
  const names = left.flatMap((name) => [
    name,
    name
      .replace(/\[("(\\.|[^"\\])*"|[^\]]*)\]/g, '')
      .split('/')
      .at(-1),
  ]);
  const named = (step: string): boolean => names.some((name) => step === name || step.startsWith(`${name}.`));
  const heldUp = missing.every((step) => steps[step] === null) && missing.some(named);
  return (
    stranded.every(({ step }) => named(step)) && (heldUp || missing.length === 0 || present.every(named))
  );
}

export function list(names: string[]): string {
  return names.join(', ') || 'none';
}
