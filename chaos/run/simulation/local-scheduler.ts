import type { Plan } from '../../core/plan.js';
import type { ChaosActivities, Job } from '../scheduler/batch-workflow.js';
import { BATCH, type Concurrency } from '../scheduler/trial-scheduler.js';
import type { Capacity } from './capacity.js';

/** The slow trials of a batch all start in about this share of it. */
const SLOW_SHARE = 0.25;

/** A slow trial that started last would keep an idle machine waiting. Each batch keeps its own plans. */
function slowOnesSooner(jobs: Job[], isSlow: (plan: Plan) => boolean): Job[] {
  return jobs
    .map((job, index) => ({
      job,
      place: isSlow(job.plan) ? index - (index % BATCH) * (1 - SLOW_SHARE) : index,
    }))
    .sort((a, b) => a.place - b.place)
    .map(({ job }) => job);
}

/**
 * Runs trials from this process, with no workflow around them. Many wait in real time for a call's own deadline,
 * so it starts more than `concurrency` for as long as the machine keeps up.
 */
export class LocalScheduler {
  constructor(
    readonly concurrency: Concurrency,
    private readonly mostAtOnce: number,
    private readonly capacity: Capacity,
    private readonly isSlow: (plan: Plan) => boolean,
  ) {}

  async run(jobs: Job[], { shared }: Concurrency, handle: ChaosActivities['runTrial']): Promise<void> {
    const most = shared === 1 ? 1 : this.mostAtOnce;
    const running = new Set<Promise<unknown>>();
    const exclusive: Job[] = [];
    let going = true;
    let ended = (): void => {};

    async function runExclusive(): Promise<void> {
      await Promise.all(running);
      for (const job of exclusive.splice(0)) going &&= await handle(job);
    }

    for (const [index, job] of (most > 1 ? slowOnesSooner(jobs, this.isSlow) : jobs).entries()) {
      while (running.size >= most) await new Promise<void>((resolve) => (ended = resolve));
      while (running.size >= shared && !(await this.capacity.hasRoom()));
      if (!going) break;
      if (job.exclusive && most > 1) exclusive.push(job);
      else {
        const trial = handle(job).then((goOn) => {
          going &&= goOn;
          running.delete(trial);
          ended();
          void this.capacity.trialEnded();
        });
        running.add(trial);
      }
      if (index % BATCH === BATCH - 1 && exclusive.length > 0) await runExclusive();
    }
    await runExclusive();
  }
}
