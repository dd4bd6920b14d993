/** A fault that is drawn for each call that it matches. */
export interface LoadFault {
  /** A toxic, `down`, or one of the interceptor's faults. */
  kind: string;
  /** The activities whose HTTP calls it hits. `*` stands for any text, as in `pay.*`. */
  on: string | string[];
  /** Of those calls, from 0 to 1. @default 1 */
  share?: number;
  /** For a toxic. @default 'reply' */
  side?: 'request' | 'reply';
  /** For a kind that has several forms. */
  mode?: string;
  /** For `latency`: how much it adds. */
  ms?: number;
  /** When it begins, counted from the first call that it matches. @default 0 */
  afterMs?: number;
  /** How long it lasts. @default until the end */
  forMs?: number;
}

export interface Measures {
  /** The share of the sagas that completed, from 0 to 1. */
  completionRate: number;
  /** From a saga's start to its end. */
  p95Ms: number;
  /** From the end of the last fault with `forMs`, until the sagas that were then under way had ended. */
  recoveryMs?: number;
  tokensPerSaga: number;
  /** Of all sagas, at `pricePerMillionTokens`. */
  cost?: number;
  /** The calls that the faulted activities made, against the same sagas with no fault. */
  amplification?: number;
  /** The longest that the worker's process took to answer a health check. */
  healthMs: number;
}

export interface Experiment {
  sagas: number;
  /** @default 20 */
  atOnce?: number;
  /** One of the suite's inputs. @default the first */
  input?: string;
  faults: LoadFault[];
  pricePerMillionTokens?: number;
  /** `completionRate` is a least value, and the others are most values. */
  thresholds: Partial<Measures>;
}

/** Times count from the start of the experiment. */
export interface SagaSample {
  startMs: number;
  endMs: number;
  outcome: string;
  tokens: number;
  /** Of the faulted activities. */
  calls: number;
  /** The id of its trial, if that was kept. */
  trial?: string;
}

export interface Period {
  fault: string;
  /** Absent if no call matched it. */
  fromMs?: number;
  toMs?: number;
  /** The calls that showed its symptom. */
  fired: number;
}

export interface ExperimentResult {
  id: string;
  suite: string;
  verdict: 'passed' | 'violated' | 'inconclusive';
  /** Why it is inconclusive. */
  reason?: string;
  durationMs: number;
  measures: Measures;
  thresholds: { name: keyof Measures; limit: number; held: boolean }[];
  periods: Period[];
  sagas: SagaSample[];
}
