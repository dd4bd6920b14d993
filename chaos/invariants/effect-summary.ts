import { byOperation, tally } from '../core/effects.js';
import { entriesOf, type Journal } from '../core/journal.js';

export interface EffectSummary {
  /** Steps that can be undone, with an effect that is still there. */
  present: string[];
  /** Steps that a completed saga has, and that lack some or all of their effects. */
  missing: string[];
  /** Steps for which something was undone that had never been done. */
  overdrawn: string[];
}

/** The steps that a completed saga has, once for each of their operations. */
function required(journal: Journal, stands: (step: string) => boolean): string[] {
  const { steps, baseline, outcome } = journal;
  const ranWell = (step: string): boolean =>
    entriesOf(journal, 'attempt-ran').some(({ at, result }) => at.activity === step && result === 'ok');
  if (outcome !== 'completed') return baseline?.outcome === 'completed' ? baseline.done : Object.keys(steps);

  // An input need not take every step, and a step with no compensation, such as a notification, is exempt.
  const usual = baseline?.outcome === 'completed' ? baseline.done : Object.keys(steps).filter(ranWell);
  const undoable = usual.filter((step) => steps[step] !== null);
  // Each such step that the clean trial did not take summary in for one that failed.
  const fallbacks = Object.keys(steps).filter(
    (step) => baseline && steps[step] !== null && !usual.includes(step) && stands(step),
  );
  function failed(step: string): boolean {
    const last = entriesOf(journal, 'attempt-ended').findLast(({ at }) => at.activity === step);
    return last ? last.result !== 'ok' : !stands(step);
  }
  const replaced = [...new Set(undoable)].filter(failed).slice(0, fallbacks.length);
  return undoable.filter((step) => !replaced.includes(step));
}

export function summariseEffects(journal: Journal): EffectSummary {
  const { steps, effects = [] } = journal;
  const operations = byOperation(effects).map((rows) => ({ step: rows[0]!.step, ...tally(rows) }));
  const inEffect = (step: string): number =>
    operations.filter((each) => each.step === step && each.done > each.undone).length;
  const needed = required(journal, (step) => inEffect(step) > 0);
  return {
    present: Object.keys(steps).filter((step) => steps[step] !== null && inEffect(step) > 0),
    missing: [...new Set(needed)].filter(
      (step) => inEffect(step) < needed.filter((each) => each === step).length,
    ),
    overdrawn: [
      ...new Set(operations.flatMap(({ step, done, undone }) => (done === 0 && undone > 0 ? step : []))),
    ],
  };
}

/** Whether a parked saga names every step to be undone or, if it can only go forward, the one that holds it up. */
export function namesWhatIsLeft({ left, steps }: Journal, { present, missing }: EffectSummary): boolean {
  // An agent's name, `pay`, summary for its tools, such as `pay.charge`.
  const named = (step: string): boolean => left.some((name) => step === name || step.startsWith(`${name}.`));
  const heldUp = missing.every((step) => steps[step] === null) && missing.some(named);
  return heldUp || missing.length === 0 || present.every(named);
}

export function list(names: string[]): string {
  return names.join(', ') || 'none';
}
