/** The key of a saga's memo, and of its activities' header, under which the harness keeps its notes. */
export const TRIAL_KEY = 'sagaChaos';

export interface TrialMemo {
  trial: string;
  /** The plan in words, for whoever opens the workflow in Temporal UI. */
  plan: string[];
  /** Shorter time-outs for the activities that a fault will leave without an answer. */
  timeoutsMs: Record<string, number>;
}

export interface TrialHeader {
  trial?: string;
  follows: string[];
}
