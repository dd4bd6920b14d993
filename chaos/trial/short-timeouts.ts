// Where the harness's own doing, such as a shortened time-out, may have changed a trial.
import { UsageError } from '../core/errors.js';
import { entriesOf } from '../core/journal.js';
import { sameAttempt, type Plan } from '../core/plan.js';
import { HANG_TIMEOUT_MS } from '../faults/fault-kind.js';
import { kindOf } from '../faults/kinds.js';
import { addressOf } from '../network/address.js';
import { standInName, standInRemedy } from '../network/stand-in-name.js';
import { remedyFor } from '../sandbox/destinations.js';
import type { LiveAttempt, SagaObserver } from './engine.js';
import type { TrialContext } from './trial-context.js';

type Trial = SagaObserver & { options: TrialContext & { plan: Plan } };

/** Beyond the 10, 15 and 30 s that clients commonly allow a call. */
const PATIENT_MS = 35_000;

/** How long a call that hangs is given to reach a deadline of its own. */
export function patientMs({ patienceMs }: TrialContext['suite']): number {
  return Math.min(PATIENT_MS, patienceMs / 2 + 5000);
}

/** The activities whose shortened time-out ran out while a call of theirs hung. */
export function cutShort(trial: Trial, attempts = trial.attempts): string[] {
  const {
    recorder,
    options: { plan },
  } = trial;
  const hung = entriesOf(recorder, 'fault-struck').filter(
    ({ at, fault }) => at.call && kindOf(plan.faults[fault]!).timeoutMs === HANG_TIMEOUT_MS,
  );
  return attempts.flatMap(({ at, info, ranMs = Infinity }) =>
    info.timeoutSavedMs && ranMs >= info.timeoutMs && hung.some((entry) => sameAttempt(entry.at, at))
      ? at.activity
      : [],
  );
}

/** What goes wrong in an attempt with no fault on it may be the harness's own doing. */
export function checkUnfaulted(
  { recorder, options }: Trial,
  { at, info, startedMs }: LiveAttempt,
  refusedHost?: string,
): void {
  if (refusedHost) {
    const { standIns = {}, hosts } = options.suite.definition;
    const target = URL.canParse(`tcp://${refusedHost}`) && addressOf(refusedHost);
    const isPlayed = target && standInName(Object.keys(standIns), target, hosts) !== undefined;
    const reason = `${at.activity} failed after it was refused a connection to ${refusedHost}`;
    const played = isPlayed
      ? 'A stand-in takes only HTTP/1.1 and SMTP, from a client that the harness can see into. Its key has to name any unusual port.'
      : standInRemedy(refusedHost);
    options.fail(new UsageError([`${reason}.`, played, remedyFor(refusedHost)].join('\n')));
    return recorder.add({ type: 'disturbed', reason });
  }
  const tookMs = recorder.ms - startedMs;
  if (!info.timeoutSavedMs || tookMs < info.timeoutMs) return;
  options.timings.slowMs[at.activity] = tookMs;
  recorder.add({ type: 'disturbed', reason: `${at.activity} outlasted its shortened time-out` });
}

/** For an attempt that failed with no fault on it. A refusal that came by chance does not come again on a rerun. */
export function checkRefusals(
  { recorder, options }: Trial,
  { at, ranMs = 0 }: LiveAttempt,
  own?: string,
): void {
  const entry = own ?? options.refusedToServices?.(Date.now() - ranMs)[0];
  if (!entry) return;
  const reason = `${at.activity} failed while a connection to ${entry} was refused. ${remedyFor(entry)}`;
  recorder.add({ type: 'disturbed', reason });
}
