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

/** The pace is the number of subjects that were delivered in about this long. */
const PACE_MS = 50;
/** One lease reads ahead by no more than this many times the concurrency. */
const MOST_AHEAD = 5;

/**
 * Shares a relay's concurrency out, so that subjects which fail cannot take all of it. Retries get at most half.
 * A subject is not known to fail until it is tried, so some slots are also kept for events that are newer than the
 * backlog: a twentieth, or a quarter while failures are slow.
 *
 * A quick receiver would stand idle during each lease. So more subjects are leased than there are slots, as many as
 * its pace will soon have cleared, and those queue here.
 */
export class Slots {
  /** The queued ones included. */
  private readonly leased: Record<Lane, number> = { 'first-try': 0, retry: 0, newest: 0 };
  private readonly queue: (() => void)[] = [];
  private kept = 0;
  private failuresInARow = 0;
  private restUntil = 0;
  private slowUntil = 0;
  private backlogMovedAt = Infinity;
  private pace = 0;
  private paceAt = 0;

  constructor(private readonly options: { concurrency: number; timeoutMs: number; intervalMs: number }) {}

  wanted(now: number): Wanted {
    const { concurrency, timeoutMs } = this.options;
    // In an outage, a large backlog would otherwise be thrown at the receiver as fast as it can fail.
    const resting = this.failuresInARow >= concurrency && now < this.restUntil;
    const troubled = resting || now < this.slowUntil;
    this.kept = Math.floor(concurrency / (troubled ? 4 : 20));
    const free = concurrency - this.sendingBacklog() - this.leased.newest;
    const mostNewest = resting ? Math.max(1, this.kept) : this.kept;
    const forNewest = Math.max(0, Math.min(mostNewest - this.leased.newest, free));
    return {
      oldest: resting ? 0 : free - forNewest + (troubled ? 0 : this.ahead(now)),
      retries: Math.ceil(concurrency / 2) - this.leased.retry,
      newest: forNewest,
      newestMs: troubled
        ? timeoutMs
        : Math.max(0, Math.min(Math.floor(now - this.backlogMovedAt), timeoutMs)),
    };
  }

  /** Resolves when a leased subject has a slot. Call `free` when it is done. */
  take(lane: Lane, now: number): Promise<void> {
    this.leased[lane]++;
    if (lane === 'newest') return Promise.resolve();
    this.backlogMovedAt = now;
    return new Promise((resolve) => {
      this.queue.push(resolve);
      this.admit();
    });
  }

  free(lane: Lane, delivered: boolean, now: number): void {
    this.leased[lane]--;
    if (delivered && lane !== 'newest') [this.pace, this.paceAt] = [this.paceBy(now) + 1, now];
    this.admit();
  }

  delivered(): void {
    this.failuresInARow = 0;
  }

  failed(lane: Lane, began: number, now: number): void {
    const { timeoutMs, intervalMs } = this.options;
    this.failuresInARow++;
    // New events are tried during a rest, so their failures could prolong it for ever.
    if (lane !== 'newest') this.restUntil = now + intervalMs;
    if (now - began >= timeoutMs / 10) this.slowUntil = now + 2 * timeoutMs;
  }

  private sendingBacklog(): number {
    return this.leased['first-try'] + this.leased.retry - this.queue.length;
  }

  private admit(): void {
    const room = this.options.concurrency - Math.max(this.kept, this.leased.newest);
    while (this.queue.length > 0 && this.sendingBacklog() < room) this.queue.shift()!();
  }

  private paceBy(now: number): number {
    return this.pace * Math.exp((this.paceAt - now) / PACE_MS);
  }

  /** The queue has room for two leases, so that Postgres prepares one while the other is sent. */
  private ahead(now: number): number {
    const most = Math.min(Math.floor(this.paceBy(now)), MOST_AHEAD * this.options.concurrency);
    return Math.max(0, Math.min(most, 2 * most - this.queue.length));
  }
}
