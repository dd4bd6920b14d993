// Signs that a saga will never end. Only `silence` rests on time alone.
import { entriesOf } from '../core/journal.js';
import { sameAttempt, sameOccurrence } from '../core/plan.js';
import type { SagaObserver, Stuck } from './engine.js';
import type { LiveTrial } from './live-trial.js';

const FAILURES_IN_A_ROW = 12;
const MOST_TIMERS = 500;
const MOST_ENTRIES = 20_000;
/** Far enough below that for a fault's retries to fit. */
const MOST_POINTS = 2000;

/** An activity with no limit on its retries keeps failing, although no fault is on it. */
function failsForEver({ recorder, attempts }: SagaObserver, patienceMs: number): Stuck | undefined {
  const injected = entriesOf(recorder, 'fault-struck');
  const last = entriesOf(recorder, 'attempt-ended').at(-1);
  if (last?.result !== 'failed' || attempts.find(({ at }) => sameAttempt(at, last.at))?.info.maximumAttempts)
    return undefined;

  const failures = entriesOf(recorder, 'attempt-ended').filter(
    ({ at }) => sameOccurrence(at, last.at) && !injected.some((entry) => sameAttempt(entry.at, at)),
  );
  // It may be polling for something that takes real time.
  if (failures.length < FAILURES_IN_A_ROW || last.ms - failures[0]!.ms < patienceMs) return undefined;
  const { activity } = last.at;
  return {
    cause: `retrying/${activity}`,
    reason: `${activity} failed ${failures.length} times with no fault on it: ${last.error}`,
  };
}

function endless({ recorder, saga: { clock } }: LiveTrial): Stuck | undefined {
  if (clock.timersPassed > MOST_TIMERS)
    return { cause: 'endless', reason: `it was still going after ${MOST_TIMERS} timers` };
  return recorder.entries.length > MOST_ENTRIES
    ? { cause: 'endless', reason: `it was still going after ${MOST_ENTRIES} journal entries` }
    : undefined;
}

function silence({ recorder, attempts }: SagaObserver, patienceMs: number): Stuck | undefined {
  if (recorder.quietMs < patienceMs) return undefined;
  const out = attempts.find(({ open }) => open)?.at.activity;
  const what = out ? `${out} did not return` : 'nothing happened';
  return { cause: `silent/${out ?? 'workflow'}`, reason: `${what} for ${patienceMs / 1000} s`, silent: true };
}

export function stuck(trial: LiveTrial): Stuck | undefined {
  const { suite, plan, load } = trial.options;
  // A saga that is merely too large must not be reported as one that never ends.
  if (plan.faults.length === 0 && !load && trial.attempts.length + trial.calls.length > MOST_POINTS)
    throw suite.error(
      `with no fault, the input "${plan.input}" makes over ${MOST_POINTS} attempts and calls. Give it less to do.`,
    );
  return failsForEver(trial, suite.patienceMs) ?? endless(trial) ?? silence(trial, suite.patienceMs);
}
