import { sameAttempt } from '../core/plan.js';
import { within } from '../core/wait.js';
import type { LiveAttempt, Saga } from './engine.js';
import type { LiveCall } from './live-call.js';
import type { TrialContext } from './trial-context.js';

/** For the caller to send its request, and then to act on each timer. */
const PAUSE_MS = 20;
const MOST_TIMERS = 20;

interface Waiting {
  options: Pick<TrialContext, 'skipsWaits'>;
  saga: Pick<Saga, 'skipWait'>;
  attempts: LiveAttempt[];
  calls: LiveCall[];
}

/**
 * Fires an attempt's timers in turn until it gives up on a call, for as long as nothing else in the trial is at work.
 * A database has time-outs of its own, so this is only for HTTP.
 */
export async function skipWait({ options, saga, attempts, calls }: Waiting, call: LiveCall): Promise<void> {
  if (!options.skipsWaits || call.info.protocol !== 'http') return;
  const own = attempts.findIndex(({ at }) => sameAttempt(at, call.at));
  const isAlone = (): boolean =>
    calls.every((other) => other === call || !other.open) &&
    attempts.every((other, index) => index === own || !other.open);
  for (let timers = 0; timers < MOST_TIMERS && !(await within(PAUSE_MS, call.ended.promise)); timers++)
    if (!isAlone() || !(await saga.skipWait?.(own, calls.indexOf(call)))) return;
}
