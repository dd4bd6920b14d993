// Tells the watch on a suite's files when a trial's attempts and requests start and end.
import { sameAttempt } from '../../core/plan.js';
import type { LiveAttempt } from '../engine.js';
import type { InterceptorOptions } from '../call-interceptor.js';
import type { LiveCall } from '../live-call.js';
import type { FileWatch } from './file-watch.js';
import { isLocalRequest, type StoreWatch, type WatchedTrial } from './store-watch.js';

type Trial = Pick<WatchedTrial, 'id' | 'recorder'> & { calls: LiveCall[]; options: { stores?: StoreWatch } };

const filesOf = ({ options: { stores } }: Trial): FileWatch | undefined =>
  stores?.files.feeds.length ? stores.files : undefined;

/** Resolves when the attempt's code may run. */
export async function watchAttempt(trial: Trial, attempt: LiveAttempt): Promise<void> {
  const { at } = attempt;
  const openCalls = (): LiveCall[] => trial.calls.filter((call) => call.open && sameAttempt(call.at, at));
  const end = await filesOf(trial)?.admit({ trial: trial.id, at, openCalls });
  // Its worker may have died meanwhile.
  if (!end || !attempt.open) return end?.();
  void trial.recorder
    .next(
      (entry) =>
        (entry.type === 'attempt-ran' || entry.type === 'attempt-ended') && sameAttempt(entry.at, at),
    )
    .then(end);
}

export function watchRequest(trial: Trial, { at, info }: LiveCall): InterceptorOptions['serving'] {
  const files = isLocalRequest(info) ? filesOf(trial) : undefined;
  return files && (() => files.add({ trial: trial.id, at }));
}
