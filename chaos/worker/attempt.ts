import { AsyncLocalStorage } from 'node:async_hooks';
import type { BirpcReturn } from 'birpc';
import type { AttemptRef, HarnessSide, WorkerSide } from './rpc.js';

export type Harness = BirpcReturn<HarnessSide, WorkerSide>;

export interface Attempt {
  ref: AttemptRef;
  activity: string;
  /** One of a crowd of extra callers. Its calls are not points. */
  extra?: boolean;
  ended?: boolean;
  poolWasFull?: boolean;
  refusedHost?: string;
}

/** The attempt on whose behalf the current code runs. */
export const currentAttempt = new AsyncLocalStorage<Attempt>();
