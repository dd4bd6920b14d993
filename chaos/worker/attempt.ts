import { AsyncLocalStorage } from 'node:async_hooks';
import type { BirpcReturn } from 'birpc';
import type { LocalWork } from './local-work.js';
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
  /** Its HTTP calls that have yet to end, by the harness's ids. */
  openCalls?: Set<number>;
  /** Of the run of its code that is under way. */
  local?: LocalWork;
}

/** The attempt on whose behalf the current code runs. */
export const currentAttempt = new AsyncLocalStorage<Attempt>();

export const runningAttempts = new Set<Attempt>();

/** To these trials, this process has died. Their attempts run on, but no call of theirs gets out. */
export const abandonedTrials = new Set<string>();

/**
 * A client that keeps its own queue may send a call from a timer, or from an earlier attempt's connection. It is then
 * the newest attempt's, if the worker runs only one trial.
 */
export function likelyAttempt(): Attempt | undefined {
  const current = currentAttempt.getStore();
  if (current && !current.ended) return current.extra ? undefined : current;
  const running = [...runningAttempts];
  return running.every(({ ref }) => ref.trial === running[0]!.ref.trial) ? running.at(-1) : undefined;
}
