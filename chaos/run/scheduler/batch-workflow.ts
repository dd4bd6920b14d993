import { proxyActivities } from '@temporalio/workflow';
import type { Plan } from '../../core/plan.js';

export interface Job {
  /** Its place in the list that the search handed over. */
  index: number;
  plan: Plan;
  alone: boolean;
  /** No other trial may run meanwhile. */
  exclusive: boolean;
}

export interface Queue {
  jobs: Job[];
  concurrency: number;
}

export interface ChaosActivities {
  /** Arms the plan's faults, runs the saga, heals, and judges. Resolves to `false` once the search is to stop. */
  runTrial: (job: Job) => Promise<boolean>;
}

const { runTrial } = proxyActivities<ChaosActivities>({
  startToCloseTimeout: '1h',
  retry: { maximumAttempts: 1 },
});

/** Runs a batch of trials, each phase's queues side by side. One workflow for each trial would halve the rate. */
export async function trialBatch(phases: Queue[][]): Promise<void> {
  async function work(jobs: Job[]): Promise<void> {
    for (let job = jobs.shift(); job && (await runTrial(job)); job = jobs.shift());
  }
  for (const queues of phases) {
    await Promise.all(
      queues.flatMap(({ jobs, concurrency }) => Array.from({ length: concurrency }, () => work(jobs))),
    );
  }
}
