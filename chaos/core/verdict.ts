import type { Doubt } from './question.js';

/** One way in which a journal breaks an invariant. */
export interface Breach {
  /** What went wrong, in plain words. */
  title: string;
  expected: string;
  observed: string;
  /** The same in every trial that the same mistake spoils. Findings are grouped by it. */
  cause: string;
  /** Another cause that would look the same in this trial. It wins if other trials show only that one. */
  orCause?: string;
  /** What to change, if the breach itself shows that. */
  advice?: string;
  /** The step that it shows at, if the cause does not name one. */
  step?: string;
  /** Invariants that account for this breach, if they are checked and broken. */
  explainedBy?: string[];
  /** Another invariant's cause, as `invariant/cause`. If any trial shows that, this belongs to its finding. */
  sameAs?: string;
  /** An activity with no fault on it did something unusual, so the fault may not be the cause. */
  mayBeChance?: true;
}

export interface Violation extends Breach {
  invariant: string;
  message: string;
  /** The invariant whose violation in the same trial accounts for this one. */
  followsFrom?: string;
  /** It was the second of two sagas that broke it. */
  inSecond?: true;
}

export interface Verdict {
  /**
   * `unproven`: no invariant is surely broken, but one hangs on a doubt.
   * `skipped`: a fault's point was never reached, so the plan says nothing either way.
   */
  verdict: 'passed' | 'unproven' | 'violated' | 'inconclusive' | 'skipped';
  /** Why it is inconclusive or skipped. */
  reason?: string;
  violations: Violation[];
  doubts?: Doubt[];
}

/** Its faults fired and it broke nothing for sure, so a search can build on it. */
export function brokeNothing({ verdict }: Pick<Verdict, 'verdict'>): boolean {
  return verdict === 'passed' || verdict === 'unproven';
}

/** Running it again would add nothing. */
export function isDecided(trial: Pick<Verdict, 'verdict'>): boolean {
  return brokeNothing(trial) || trial.verdict === 'violated';
}
