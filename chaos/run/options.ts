import type { StackOptions } from '../stack/stack.js';
import type { Plan } from '../plan.js';

export interface RunOptions extends StackOptions {
  seed: number;
  concurrency: number;
  depth?: number;
  sample?: number;
  grep?: string;
  shard?: [index: number, count: number];
  maxTrials?: number;
  /** In seconds. */
  maxTime?: number;
  bail?: boolean;
  realWaits?: boolean;
  list?: boolean;
  /** Run the pinned plans, and search no further. */
  pinned?: boolean;
  known?: string;
  output?: string;
  /** Run these experiments in place of the search. */
  experiments?: string[];
  /** Run this plan, and nothing else. */
  replay?: Plan;
}
