import type { Journal } from '../core/journal.js';
import type { Plan } from '../core/plan.js';
import type { Trial } from '../core/trial.js';

export interface BatchOptions {
  /** One at a time. */
  alone?: boolean;
  /** Asked before each plan. */
  stop?: () => boolean;
  /** For repeats: whether a trial is added to the report, in place of its plan's earlier one. By default, all are. */
  reported?: (trial: Trial, journal: Journal) => boolean;
  /** Hears of each trial as it ends. */
  each?: (trial: Trial, journal: Journal) => void;
}

/** All that the search needs from the machinery that runs trials. */
export interface TrialRunner {
  /** Returns the trials of the plans that it came to, in the plans' order. */
  run(title: string, plans: Plan[], options?: BatchOptions): Promise<Trial[]>;
  journal(trial: Trial): Journal;
}
