import type { Compensation } from './record.js';

/** Compares compensations by when their steps are taken. Those that were recorded together are equal. */
export function byStepOrder(a: Compensation, b: Compensation): number {
  return a.stage - b.stage || (a.order ?? 0) - (b.order ?? 0);
}

/**
 * A run can take a new step before one that an earlier run recorded. The recorded step then has to move behind the
 * new one, along with all that followed it. Returns the compensations that move.
 */
export function reorder(
  stored: Map<string, Compensation>,
  before: Compensation[],
  added: Compensation[],
): Compensation[] {
  const inOrder = (list: Compensation[]): Compensation[] =>
    list.flatMap(({ step }) => stored.get(step) ?? []).sort(byStepOrder);
  const [latest, earliest] = [inOrder(before).at(-1), inOrder(added)[0]];
  if (!latest || !earliest || byStepOrder(earliest, latest) > 0) return [];

  const { stage, order = 0 } = added[0]!;
  const own = new Set([...before, ...added].map(({ step }) => step));
  const followers = [...stored.values()]
    .filter((each) => !own.has(each.step) && byStepOrder(each, earliest) >= 0 && (each.order ?? 0) < order)
    .sort(byStepOrder);
  // Fractions put them before this run's next step, whose order is at least one more.
  let rank = 0;
  return [
    ...inOrder(added).map((each) => ({ ...each, stage, order })),
    ...followers.map((each, index) => {
      if (index === 0 || byStepOrder(each, followers[index - 1]!) > 0) rank++;
      const later = rank / (followers.length + 1);
      return { ...each, stage: each.stage + stage - earliest.stage, order: order + later };
    }),
  ];
}
