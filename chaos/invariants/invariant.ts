import type { Journal } from '../core/journal.js';
import type { Doubt } from '../core/question.js';
import type { Breach } from '../core/verdict.js';
import type { Evidence, Explanation } from './explain/explanation.js';

export type OwnDoubt = Omit<Doubt, 'invariant'>;

export interface Invariant {
  name: string;
  /** What holds if it is kept, in one plain sentence for reports. */
  description: string;
  /** Pure. Gives what is broken on every reading of the bounds, or `undecided` if another try at the plan may tell. */
  check(journal: Journal): Breach[] | { undecided: string };
  /** Pure. Gives what is broken on some readings, and so needs an answer from the user. */
  doubts?(journal: Journal): OwnDoubt[];
  /** What a finding says of one of its breaches: what was left, the usual cause and the remedy. */
  explain(this: void, evidence: Evidence): Explanation;
  /** For itself, and any part that a suite sets apart: `true` if this journal could have failed it, or else why not. */
  evidence?(journal: Journal): Record<string, true | string>;
  /** What breaks it is on record for good, so it counts even in a trial that was disturbed or never ended. */
  conclusive?: true;
  /** Invariants that are bound to break along with this one. `own` stands for all of the suite's. */
  explains?: string[];
  /** The suite's keys without one of which it has nothing to read. */
  needs?: ('effects' | 'events' | 'intercept')[];
  /** Checked only if the suite asks for it. */
  optIn?: true;
  own?: true;
}
