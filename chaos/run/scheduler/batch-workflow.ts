import { proxyActivities } from '@temporalio/workflow';
import type { Plan } from '../../core/plan.js';

export interface Job {
  /** Its place among the plans that the search has handed over. */
  index: number;
  plan: Plan;
  alone: boolean;
  /** No other trial may run meanwhile. */
  exclusive: boolean;
  /** It has a further event path to itself, and so is in no other trial's way. */
  elsewhere?: boolean;
  /** It only stands for its faults' own plans, and gets one try. */
  shared?: boolean;
  /** A machine that has the simulator may use it. */
  simulated?: boolean;
}

export interface ChaosActivities {
  /** Arms the plan's faults, runs the saga, heals, and judges. Resolves to the jobs that can start now that it has ended. */
  runTrial: (job: Job) => Promise<Job[]>;
}

const { runTrial } = proxyActivities<ChaosActivities>({
  startToCloseTimeout: '1h',
  retry: { maximumAttempts: 1 },
});

/** Runs a batch of trials. One workflow for each trial would halve the rate. */
export async function trialBatch(jobs: Job[]): Promise<void> {
  await Promise.all(jobs.map(async (job) => trialBatch(await runTrial(job))));
}
