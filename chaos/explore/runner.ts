import type { Journal } from '../journal.js';
import type { Plan } from '../plan.js';
import type { Trial } from '../trial/run-trial.js';

export interface RunOptions {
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
export interface Runner {
  /** Returns the trials of the plans that it came to, in the plans' order. */
  run(title: string, plans: Plan[], options?: RunOptions): Promise<Trial[]>;
  journal(trial: Trial): Journal;
}
