import type { Job } from '../scheduler/batch-workflow.js';
import { JobQueue, type Concurrency, type Handle } from '../scheduler/job-queue.js';
import type { Capacity } from './capacity.js';

/**
 * Runs trials from this process, with no workflow around them. Many wait in real time for a call's own deadline,
 * so it starts more than `concurrency` for as long as the machine keeps up.
 */
export class LocalScheduler {
  constructor(
    readonly concurrency: Concurrency,
    private readonly mostAtOnce: number,
    private readonly capacity: Capacity,
  ) {}

  async run(draw: () => Job | undefined, { shared, paths }: Concurrency, handle: Handle): Promise<void> {
    const queue = new JobQueue(draw, { shared: shared === 1 ? 1 : this.mostAtOnce, paths }, handle);
    let ended = (): void => {};
    for (;;) {
      while (queue.running.size >= shared && shared > 1 && !(await this.capacity.hasRoom()));
      const job = queue.take();
      if (job)
        void queue.run(job).then(() => {
          ended();
          return this.capacity.trialEnded();
        });
      else if (queue.running.size === 0) return;
      else await new Promise<void>((resolve) => (ended = resolve));
    }
  }
}
