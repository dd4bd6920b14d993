import { TransactionLost } from './settle.js';

/** Gives up on handlers that take too long. */
export class HandlerDeadlines {
  private readonly running = new Set<(reason: string) => void>();

  constructor(private readonly timeoutMs: number) {}

  /** A handler cannot be stopped, so its whole transaction is ended. What it sends afterwards is refused. */
  run(handle: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const deadline = new AbortController();
    return new Promise((resolve, reject) => {
      const giveUp = (reason: string): void => {
        const cause = new Error(reason);
        forget();
        reject(new TransactionLost(reason, { cause }));
        deadline.abort(cause);
      };
      const forget = (): void => {
        clearTimeout(timer);
        this.running.delete(giveUp);
      };
      const late = `The handler did not return within the inbox's timeoutMs of ${this.timeoutMs}`;
      const timer = setTimeout(giveUp, this.timeoutMs, late);
      this.running.add(giveUp);
      void handle(deadline.signal).then(resolve, reject).finally(forget);
    });
  }

  giveUpOnAll(reason: string): void {
    for (const giveUp of this.running) giveUp(reason);
  }
}
