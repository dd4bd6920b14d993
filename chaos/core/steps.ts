/** What undoes a step: an activity, several that are all needed, several of which one is enough, or nothing. */
export type Undo = string | string[] | { anyOf: string[] } | null;

/** Each step's activity, and what undoes it. */
export type Steps = Record<string, Undo>;

export function undosOf(steps: Steps | undefined, step: string): string[] {
  const undo = steps && Object.hasOwn(steps, step) ? steps[step] : null;
  if (!undo) return [];
  return typeof undo === 'string' || Array.isArray(undo) ? [undo].flat() : undo.anyOf;
}

export function allUndos(steps: Steps = {}): string[] {
  return [...new Set(Object.keys(steps).flatMap((step) => undosOf(steps, step)))];
}

/** The steps that an activity undoes. */
export function undoneBy(steps: Steps | undefined, activity: string): string[] {
  return Object.keys(steps ?? {}).filter((step) => undosOf(steps, step).includes(activity));
}

/** Each step, followed by its compensations. */
export function activitiesIn(steps: Steps = {}): string[] {
  return [...new Set(Object.keys(steps).flatMap((step) => [step, ...undosOf(steps, step)]))];
}
