import type { Fault, Plan } from './plan.js';
import type { Verdict } from './verdict.js';

/** Where a saga is in Temporal. */
export interface WorkflowLocation {
  namespace: string;
  workflowId: string;
  taskQueue: string;
  /** The workflow that was left waiting for an operator: the saga's own, or its reconciler's. */
  parked?: string;
}

export const ENGINES = ['temporal', 'simulated'] as const;
export type EngineName = (typeof ENGINES)[number];

export interface Trial extends Verdict, WorkflowLocation {
  id: string;
  suite: string;
  /** The engine whose verdict this is. A run from before the simulator has none. */
  engine?: EngineName;
  outcome: string;
  faults: { kind: string; at: string; fired: boolean; symptom?: string }[];
  compensations: string[];
  /** Steps with no compensation that no invariant held against it: left by a saga that failed, or missing from one that completed. */
  leftInEffect?: string[];
  completedWithout?: string[];
  /** Steps of the clean trial that the order of events led the saga past. */
  bypassed?: string[];
  /** What came of it hung on a race between branches or with a message, which its plan did not decide. */
  raced?: true;
  /** It stands for this many plans, whose last faults are its own last ones. Retries absorbed them all. */
  shared?: number;

  plan: Plan;
  /** Paths inside the run's folder. */
  journal?: string;
  history?: string;
  /** The experiment whose saga it was. */
  experiment?: string;
  /** From the start of the run. */
  endedMs?: number;
  tries: number;
  durationMs: number;
}

/** The faults that a trial was there to try. Its earlier ones only set the scene. */
export function ownFaults({ plan, shared = 1 }: Trial): Fault[] {
  return plan.faults.slice(-shared);
}
