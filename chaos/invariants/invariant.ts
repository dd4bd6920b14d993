import type { Journal } from '../core/journal.js';
import type { Breach } from '../core/verdict.js';
import type { Evidence, Explanation } from './explain/explanation.js';

export interface Invariant {
  name: string;
  /** What holds if it is kept, in one plain sentence for reports. */
  description: string;
  /** Pure. Says `undecided` when the journal cannot settle the question; the plan is then tried again. */
  check(journal: Journal): Breach[] | { undecided: string };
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
