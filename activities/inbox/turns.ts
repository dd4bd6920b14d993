interface Waiter {
  key: string;
  admit(admitted: boolean): void;
}

/**
 * Who may use a connection: one message of a subject at a time, and `size` in all. Waiting here costs nothing,
 * while waiting for the subject's lock in Postgres would hold a connection.
 */
export class Turns {
  private readonly heldSince = new Map<string, number>();
  private readonly waiters = new Set<Waiter>();

  constructor(
    private readonly size: number,
    private readonly patienceMs: number,
  ) {}

  /** The keys whose holders have taken so long that nobody waits for them. */
  stalled(): string[] {
    return [...this.heldSince.keys()].filter((key) => this.isStalled(key));
  }

  /** Resolves to whether the turn came in time. If it did, call `leave`. */
  async enter(key: string): Promise<boolean> {
    if (this.take(key)) return true;
    if (this.isStalled(key)) return false;
    return new Promise((resolve) => {
      const admit = (admitted: boolean): void => {
        clearTimeout(timer);
        this.waiters.delete(waiter);
        resolve(admitted);
      };
      const waiter = { key, admit };
      const timer = setTimeout(admit, this.patienceMs, false);
      this.waiters.add(waiter);
    });
  }

  leave(key: string): void {
    this.heldSince.delete(key);
    for (const waiter of this.waiters) if (this.take(waiter.key)) return waiter.admit(true);
  }

  private isStalled(key: string): boolean {
    return performance.now() - (this.heldSince.get(key) ?? Infinity) > this.patienceMs;
  }

  private take(key: string): boolean {
    if (this.heldSince.size >= this.size || this.heldSince.has(key)) return false;
    this.heldSince.set(key, performance.now());
    return true;
  }
}
