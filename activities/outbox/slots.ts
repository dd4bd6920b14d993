/** How many subjects to lease. */
export interface Wanted {
  /** Of those that have been due the longest. */
  oldest: number;
  /** How many of the `oldest` may have failed before. */
  retries: number;
  /** Of those that came within `newestMs`, the latest first. */
  newest: number;
  newestMs: number;
}

/** Why a subject was leased. */
export type Lane = 'first-try' | 'retry' | 'newest';

export const NOTHING: Wanted = { oldest: 0, retries: 0, newest: 0, newestMs: 0 };

/**
 * Shares a relay's concurrency out, so that subjects which fail cannot take all of it. Retries get at most half.
 * A subject is not known to fail until it is tried, so some slots are also kept for events that are newer than the
 * backlog: a twentieth, or a quarter while failures are slow.
 */
export class Slots {
  private readonly taken: Record<Lane, number> = { 'first-try': 0, retry: 0, newest: 0 };
  private failuresInARow = 0;
  private restUntil = 0;
  private slowUntil = 0;
  private backlogMovedAt = Infinity;

  constructor(private readonly options: { concurrency: number; timeoutMs: number; intervalMs: number }) {}

  wanted(now: number): Wanted {
    const { concurrency, timeoutMs } = this.options;
    const { 'first-try': firstTries, retry, newest } = this.taken;
    // In an outage, a large backlog would otherwise be thrown at the receiver as fast as it can fail.
    const resting = this.failuresInARow >= concurrency && now < this.restUntil;
    const troubled = resting || now < this.slowUntil;
    const kept = Math.floor(concurrency / (troubled ? 4 : 20));
    const free = concurrency - firstTries - retry - newest;
    const forNewest = Math.max(0, Math.min(kept - newest, free));
    return {
      oldest: resting ? 0 : free - forNewest,
      retries: Math.ceil(concurrency / 2) - retry,
      newest: forNewest,
      newestMs: troubled
        ? timeoutMs
        : Math.max(0, Math.min(Math.floor(now - this.backlogMovedAt), timeoutMs)),
    };
  }

  take(lane: Lane, now: number): void {
    if (lane !== 'newest') this.backlogMovedAt = now;
    this.taken[lane]++;
  }

  free(lane: Lane): void {
    this.taken[lane]--;
  }

  delivered(): void {
    this.failuresInARow = 0;
  }

  failed(began: number, now: number): void {
    const { timeoutMs, intervalMs } = this.options;
    this.failuresInARow++;
    this.restUntil = now + intervalMs;
    if (now - began >= timeoutMs / 10) this.slowUntil = now + 2 * timeoutMs;
  }
}
