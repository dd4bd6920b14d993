// Signs that a saga will never end. Only `silence` and `pilesUp` rest on time alone.
import type { Baseline } from '../core/baseline.js';
import { withoutTrial } from '../core/journal.js';
import { sameOccurrence } from '../core/plan.js';
import { hitsWorker } from '../faults/kinds.js';
import type { RunningSuite } from '../suite/running-suite.js';
import type { SagaObserver, Stuck } from './engine.js';
import { failingStreak, type Streak } from './failing-streak.js';
import type { LiveTrial } from './live-trial.js';

const FAILURES_IN_A_ROW = 12;
/**
 * Shares of `patienceMs`. By default, `alike` outlasts a lease or an open breaker of 30 s, and `refused` a service
 * that needs a few seconds to catch up.
 */
const SHARES = { alike: 0.6, refused: 1 / 6 };
const MOST_TIMERS = 500;
const MOST_ENTRIES = 20_000;
/** Far enough below that for a fault's retries to fit. */
const MOST_POINTS = 2000;

/** Enough to keep a trial that is cut off from counting for nothing, though too little for a finding. */
const SUSPECT = { failures: 4, quietMs: 6000, rounds: 50 };
/** No fault keeps an attempt waiting for longer. */
const LONGEST_HANG_MS = 20_000;

/** The activities and errors that a suite's trials have waited out, which its other trials need not do again. */
const waitedOut = new WeakMap<RunningSuite, Set<string>>();

function baselineOf({ options }: LiveTrial): Baseline | undefined {
  return options.baselines.get(options.plan.input);
}

/** With no fault to account for its failures, an activity may be polling for something that takes real time. */
function mayBePolling(trial: LiveTrial, { activity }: Streak): boolean {
  const struck = trial.recorder.entries.some(({ type }) => type === 'fault-struck');
  return !struck || trial.schedule.holding || (baselineOf(trial)?.polls?.includes(activity) ?? false);
}

function describe({ activity, failures, error, changed }: Streak): string {
  return `${activity} failed ${failures} times ${changed ? 'on the changed reply' : 'with no fault on it'}: ${error}`;
}

function failsForEver(trial: LiveTrial): Stuck | undefined {
  const streak = failingStreak(trial.recorder, FAILURES_IN_A_ROW);
  if (!streak) return undefined;
  const { suite } = trial.options;
  const { patienceMs } = suite;
  const known = waitedOut.get(suite) ?? new Set<string>();
  const key = `${streak.activity} ${withoutTrial(streak.error)}`;
  const isPlain =
    streak.refusedMs >= SHARES.refused * patienceMs ||
    streak.alikeMs >= (known.has(key) ? SHARES.refused : SHARES.alike) * patienceMs;
  // The back-offs that were skipped count, as the saga would have sat through them.
  const lastedMs = streak.ms + (isPlain && !mayBePolling(trial, streak) ? trial.saga.clock.savedMs : 0);
  if (lastedMs < patienceMs) return undefined;
  waitedOut.set(suite, known.add(key));
  return { cause: `retrying/${streak.activity}`, reason: describe(streak) };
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

/** Each retry is a sign of life, even if it only joins the earlier ones in waiting for a lock. */
export function pilesUp({ recorder, attempts }: SagaObserver, patienceMs: number): Stuck | undefined {
  const out = attempts.filter(({ open, faulted, held }) => open && !faulted && !held);
  const first = out.find(({ startedMs }) => recorder.ms - startedMs >= patienceMs);
  if (!first || !out.some((each) => each !== first && sameOccurrence(each.at, first.at))) return undefined;
  const { activity } = first.at;
  const reason = `${activity} did not return for ${patienceMs / 1000} s, and nor did its retries`;
  return { cause: `silent/${activity}`, reason, silent: true };
}

export function stuck(trial: LiveTrial): Stuck | undefined {
  const { suite, plan, load } = trial.options;
  // A saga that is merely too large must not be reported as one that never ends.
  if (plan.faults.length === 0 && !load && trial.attempts.length + trial.calls.length > MOST_POINTS)
    throw suite.error(
      `with no fault, the input "${plan.input}" makes over ${MOST_POINTS} attempts and calls. Give it less to do.`,
    );
  return (
    failsForEver(trial) ??
    endless(trial) ??
    silence(trial, suite.patienceMs) ??
    pilesUp(trial, suite.patienceMs)
  );
}

/** For how long the trial's own faults and work can keep it silent. */
function expectedQuietMs(
  { attempts, schedule, options: { plan } }: LiveTrial,
  usualMs: Baseline['durationsMs'],
): number {
  const waits = attempts
    .filter(({ open }) => open)
    .map(
      ({ at, info, faulted }) =>
        (faulted ? Math.min(info.timeoutMs, LONGEST_HANG_MS) : 0) + 2 * (usualMs[at.activity] ?? 0),
    );
  if (waits.length > 0 && !schedule.holding) return Math.max(...waits);
  // A process may have to start again.
  return schedule.holding || hitsWorker(plan) || plan.faults.some(({ at }) => at.event) ? LONGEST_HANG_MS : 0;
}

/** Why a trial that is cut off might never have ended. Nothing if it looks like any other that is under way. */
export function mayBeStuck(trial: LiveTrial): string | undefined {
  const { recorder, attempts, saga, options } = trial;
  const streak = failingStreak(recorder, SUSPECT.failures);
  if (streak && (!mayBePolling(trial, streak) || streak.ms >= SHARES.refused * options.suite.patienceMs))
    return describe(streak);

  const { durationsMs = {}, schedulings = {}, timers = 0 } = baselineOf(trial) ?? {};
  const usual = Object.values(schedulings).reduce((sum, { all }) => sum + all, timers);
  const rounds = saga.clock.timersPassed + attempts.filter(({ at }) => at.attempt === 1).length;
  // A rollback can double the work.
  if (rounds > 2 * usual + SUSPECT.rounds) return `it was still going after ${rounds} activities and timers`;

  const seconds = Math.floor(recorder.quietMs / 1000);
  const isSilent = recorder.quietMs >= SUSPECT.quietMs + expectedQuietMs(trial, durationsMs);
  return isSilent ? silence(trial, 1000 * seconds)?.reason : undefined;
}
