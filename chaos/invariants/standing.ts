import type { Effect, Journal } from '../journal.js';

/** The ledger's rows by logical operation, each group in order. */
export function byOperation(effects: Effect[]): Effect[][] {
  const groups = new Map<string, Effect[]>();
  for (const effect of effects) {
    const key = JSON.stringify([effect.step, effect.operation]);
    groups.set(key, [...(groups.get(key) ?? []), effect]);
  }
  return [...groups.values()];
}

export interface Standing {
  /** Steps that can be undone, with an effect that is still there. */
  present: string[];
  /** Steps that a completed saga has, with no effect or with some of it undone. */
  missing: string[];
}

export function standing({ steps, baseline, outcome, effects = [] }: Journal): Standing {
  const nets = byOperation(effects).map((rows) => {
    const done = rows.filter(({ type }) => type === 'done').length;
    return { step: rows[0]!.step, done, net: done - rows.filter(({ type }) => type === 'undone').length };
  });
  const stands = (step: string): boolean => nets.some((each) => each.step === step && each.net > 0);
  const partlyUndone = (step: string): boolean =>
    nets.some((each) => each.step === step && each.done > 0 && each.net <= 0);
  const required = baseline?.outcome === 'completed' ? baseline.done : Object.keys(steps);
  return {
    present: Object.keys(steps).filter((step) => steps[step] !== null && stands(step)),
    // A saga may complete without a step that has no compensation, such as a notification.
    missing: required.filter(
      (step) => (!stands(step) || partlyUndone(step)) && (steps[step] !== null || outcome !== 'completed'),
    ),
  };
}

/** Whether a parked saga names every step that an operator would have to undo, or else to finish. */
export function namesWhatIsLeft({ left }: Journal, { present, missing }: Standing): boolean {
  return [present, missing].some((steps) => steps.every((step) => left.includes(step)));
}

export function list(names: string[]): string {
  return names.join(', ') || 'none';
}
