/** The first few trials of a batch end together, and say little of its pace. */
const FEWEST_FOR_A_PACE = 3;
/** The pace is that of the latest trials: at least this many, and at least this long. */
const RECENT = { trials: 20, ms: 30_000 };
/** The plans that need a trial come before those that it covers, so the pace until then is far too slow. */
const SHARE_IF_COVERING = 0.25;

export interface Count {
  done: number;
  total: number;
  /** Some plans get no trial of their own. */
  covers?: boolean;
}

/** Returns a function that hears the count after each trial, and says how long the rest will take, or `mostMs`. */
export function watchPace(
  doneBefore: number,
  now = (): number => performance.now(),
): (count: Count, mostMs?: number) => string | undefined {
  const marks = [{ done: doneBefore, atMs: now() }];
  return ({ done, total, covers }, mostMs = Infinity) => {
    const atMs = now();
    marks.push({ done, atMs });
    while (marks.length > RECENT.trials && atMs - marks[1]!.atMs >= RECENT.ms) marks.shift();
    const since = marks[0]!;
    const isEarly = done - since.done < FEWEST_FOR_A_PACE || (covers && done < SHARE_IF_COVERING * total);
    if (isEarly || done >= total) return undefined;
    const seconds = Math.min(((atMs - since.atMs) / (done - since.done)) * (total - done), mostMs) / 1000;
    return `about ${seconds < 90 ? `${5 * Math.max(1, Math.ceil(seconds / 5))} s` : `${Math.round(seconds / 60)} min`} left`;
  };
}
