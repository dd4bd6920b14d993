import type { Journal } from '../journal.js';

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
  /** The step that it shows at, if the cause does not name one. */
  step?: string;
  /** Invariants that account for this breach, if they are checked and broken. */
  explainedBy?: string[];
}

export interface Violation extends Breach {
  invariant: string;
  message: string;
  /** The invariant whose violation in the same trial accounts for this one. */
  followsFrom?: string;
}

export interface Invariant {
  name: string;
  /** Pure. Says `undecided` when the journal cannot settle the question; the plan is then tried again. */
  check(journal: Journal): Breach[] | { undecided: string };
  /** Invariants that are bound to break along with this one. `own` stands for all of the suite's. */
  explains?: string[];
  /** The suite's keys without one of which it has nothing to read. */
  needs?: ('effects' | 'events' | 'intercept')[];
  /** Checked only if the suite asks for it. */
  optIn?: true;
  own?: true;
}
