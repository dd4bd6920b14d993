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
  /** What to change. */
  advice?: string;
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
  return faults.map((fault) => faultId({ ...fault, at: { ...fault.at, ...anyTime } })).join('+') || 'clean';
}
