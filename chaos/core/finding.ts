import { faultId, type Plan } from './plan.js';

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
  /** Each smallest set of faults that caused it, as in a trial's id but whatever the attempt. */
  causedBy: string[];
  /** What the saga did, what was done to it, and what was left, as whole sentences in order. */
  story?: string[];
  /** If a fault changed the order of events: that order, and the clean trial's. */
  order?: { clean: string[]; trial: string[] };
  /** The usual cause and its remedy: `why`, and then `fix`. */
  advice?: string;
  why?: string;
  fix?: string;
  /** The activity that it is about. */
  activity?: string;
  /** The compensations that should have undone what was left. */
  missingUndos?: string[];
  /** `file:line` in the user's workflow, from the folder in which the run was started. */
  source?: string;
  /** The lines that led to `source`, the nearest first. */
  callers?: string[];
  /** How often its plan failed again when run alone. */
  reproduced?: { times: number; of: number };
  /** The reason for which the user accepted it. */
  accepted?: string;
  /** What is new, if the user accepted a finding with this id. */
  notAccepted?: string;
  replay: string;
  inspect: string;
}

export function causeId({ faults }: Plan): string {
  const anyTime = { occurrence: 1, attempt: 1, nth: 1 };
  return (
    faults
      .map((fault) =>
        faultId({
          ...fault,
          at: { ...fault.at, ...anyTime },
          until: fault.until && { ...fault.until, ...anyTime },
        }),
      )
      .join('+') || 'clean'
  );
}
