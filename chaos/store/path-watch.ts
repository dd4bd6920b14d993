/** Of one call in one trial, such as a loop's. */
const MOST_SUSPECTS = 16;
/** Secrets show in the first trials, so later ids need not be kept. */
const MOST_SEGMENTS = 20_000;

interface Listener {
  secret(segment: string): void;
  suspect(segment: string, isSuspect: boolean): void;
}

/**
 * Tells the secrets in requests' paths from the ids. An id is new in each trial, and a secret is not. What the first
 * trial to make a call sends is suspect, until another trial shows which of the two it is.
 */
export class PathWatch {
  private readonly trialOf = new Map<string, string>();
  private readonly firstAt = new Map<string, { trial: string; suspects: string[] }>();

  constructor(private readonly listener: Listener) {}

  /** `place` is the same for the same call in any trial of one input. */
  see(place: string, trial: string, segments: string[]): void {
    const { trialOf, firstAt, listener } = this;
    const first = firstAt.get(place) ?? firstAt.set(place, { trial, suspects: [] }).get(place)!;
    const fresh = segments.filter((segment) => !trialOf.has(segment));
    for (const segment of segments) if ((trialOf.get(segment) ?? trial) !== trial) listener.secret(segment);
    for (const segment of fresh) if (trialOf.size < MOST_SEGMENTS) trialOf.set(segment, trial);

    if (first.trial === trial)
      for (const segment of fresh.slice(0, MOST_SUSPECTS - first.suspects.length)) {
        first.suspects.push(segment);
        listener.suspect(segment, true);
      }
    else if (fresh.length > 0)
      for (const segment of first.suspects.splice(0)) listener.suspect(segment, false);
  }
}
