export interface Finding {
  /** Stable across runs. */
  id: string;
  suite: string;
  invariant: string;
  /** Invariants that break along with it, in any of its trials. */
  alsoBreaks: string[];
  title: string;
  expected: string;
  observed: string;
  /** The smallest failing trial, and its plan in words. */
  trial: string;
  plan: string[];
  /** Every trial that shows it. */
  trials: string[];
  /** The steps that it shows at, if its id names none. */
  steps: string[];
  /** How often its plan failed again when run alone. */
  reproduced?: { times: number; of: number };
  /** The reason for which the user accepted it. */
  accepted?: string;
  replay: string;
  inspect: string;
}
