/** What undoes a step: an activity, several that are all needed, several of which one is enough, or nothing. */
export type Undo = string | string[] | { anyOf: string[] } | null;

/** Each step's activity, and what undoes it. */
export type Steps = Record<string, Undo>;

export function undosOf(steps: Steps | undefined, step: string): string[] {
  const undo = steps && Object.hasOwn(steps, step) ? steps[step] : null;
  if (!undo) return [];
  if (typeof undo === 'string') return [undo];
  return Array.isArray(undo) ? [...undo] : undo.anyOf;
}

interface Index {
  undos: readonly string[];
  activities: readonly string[];
  undoneBy: Map<string, string[]>;
}

const indexes = new WeakMap<Steps, Index>();

/** Every operation of every trial asks, so a long saga's steps are read once. Freezing them keeps the index true. */
function indexOf(steps: Steps = {}): Index {
  if (indexes.has(steps)) return indexes.get(steps)!;
  const [undoneBy, activities] = [new Map<string, string[]>(), new Set<string>()];
  for (const step of Object.keys(Object.freeze(steps))) {
    activities.add(step);
    for (const undo of new Set(undosOf(steps, step))) {
      activities.add(undo);
      undoneBy.set(undo, [...(undoneBy.get(undo) ?? []), step]);
    }
  }
  const index = { undos: [...undoneBy.keys()], activities: [...activities], undoneBy };
  indexes.set(steps, index);
  return index;
}

export function allUndos(steps?: Steps): readonly string[] {
  return indexOf(steps).undos;
}

/** The steps that an activity undoes. */
export function undoneBy(steps: Steps | undefined, activity: string): string[] {
  return [...(indexOf(steps).undoneBy.get(activity) ?? [])];
}

/** Each step, followed by its compensations. */
export function activitiesIn(steps?: Steps): readonly string[] {
  return indexOf(steps).activities;
}
