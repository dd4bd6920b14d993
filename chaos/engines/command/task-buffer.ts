/** Within the deadline that every SDK gives its polls. */
const EMPTY_AFTER_MS = 50_000;

interface Poller<Task> {
  resolve(task: Task): void;
  reject(error: unknown): void;
}

/**
 * Stands between one queue's polls and the server's. A worker has as few as two pollers, so a task that a
 * fault holds back must not keep one of them waiting.
 */
export class TaskBuffer<Task extends object> {
  private readonly pollers: Poller<Task>[] = [];
  private readonly ready: (() => Task)[] = [];
  private fetching = 0;

  /** Answers a worker's poll. `fetch` polls the server once, and sees to whatever it gets. */
  take(fetch: () => Promise<void>, signal?: AbortSignal): Promise<Task> {
    const ready = this.ready.shift();
    if (ready) return Promise.resolve(ready());
    return new Promise((resolve, reject) => {
      const poller = { resolve, reject };
      const leave = (): void => {
        if (this.pollers.includes(poller)) this.pollers.splice(this.pollers.indexOf(poller), 1);
        clearTimeout(timer);
        resolve({} as Task);
      };
      const timer = setTimeout(leave, EMPTY_AFTER_MS).unref();
      signal?.addEventListener('abort', leave);
      this.pollers.push(poller);
      this.fill(fetch);
    });
  }

  /** `handOver` is called as a poller takes the task. */
  offer(handOver: () => Task): void {
    const poller = this.pollers.shift();
    if (poller) poller.resolve(handOver());
    else this.ready.push(handOver);
  }

  /** Its process is gone. */
  close(): void {
    for (const poller of this.pollers.splice(0)) poller.resolve({} as Task);
  }

  private fill(fetch: () => Promise<void>): void {
    while (this.fetching < this.pollers.length) {
      this.fetching++;
      void fetch()
        .catch((error: unknown) => this.pollers.shift()?.reject(error))
        .finally(() => (this.fetching--, this.fill(fetch)));
    }
  }
}
