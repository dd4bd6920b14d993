import type { Journal } from '../core/journal.js';
import type { Plan } from '../core/plan.js';
import type { Trial } from '../core/trial.js';

export interface BatchOptions {
  /** One at a time. */
  alone?: boolean;
  /** On Temporal, in real time, whichever engine the search has. */
  real?: boolean;
  /** How many plans a plan stands for, if several. It then gets one try, as any doubt runs those. */
  sharedBy?: (plan: Plan) => number | undefined;
  /** Asked before each plan. */
  stop?: () => boolean;
  /** For repeats: whether a trial is added to the report, in place of its plan's earlier one. By default, all are. */
  reported?: (trial: Trial, journal: Journal) => boolean;
  /** Hears of each trial as it ends. */
  each?: (trial: Trial, journal: Journal) => void;
}

/** Plans that are chosen one by one, as there is room for them. */
export interface Feed {
  /** Asked again whenever a trial has ended. */
  next(): Plan | undefined;
  progress(): { title: string; done: number; total: number; covers?: boolean };
}

/** All that the search needs from the machinery that runs trials. */
export interface TrialRunner {
  /** Returns the trials of the plans that it came to, in the plans' order. */
  run(title: string, plans: Plan[], options?: BatchOptions): Promise<Trial[]>;
  /** Ends when the feed has no plan and none is under way. Absent if plans have to be handed over in batches. */
  drain?(feed: Feed, options: BatchOptions): Promise<unknown>;
  journal(trial: Trial): Journal;
}
