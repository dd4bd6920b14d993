import pLimit from 'p-limit';
import { JOBS_PER_WORKER } from '../scheduler/job-queue.js';

/** Each costs a process, and takes CPU from the simulator. */
const BESIDE_SIMULATOR = 2;

/** Limits the trials that have a Temporal worker to themselves. More run at once when only they are left to wait for. */
export class OwnWorkers {
  private readonly limit = pLimit(BESIDE_SIMULATOR);
  private simulating = 0;

  run<T>(trial: () => Promise<T>): Promise<T> {
    const ended = this.limit(trial);
    this.widen();
    return ended;
  }

  async beside<T>(simulated: () => Promise<T>): Promise<T> {
    this.simulating++;
    try {
      return await simulated();
    } finally {
      this.simulating--;
      this.widen();
    }
  }

  private widen(): void {
    const { limit } = this;
    if (this.simulating > 0) return;
    const wanted = Math.ceil((limit.activeCount + limit.pendingCount) / JOBS_PER_WORKER);
    limit.concurrency = Math.max(limit.concurrency, wanted);
  }
}
