import type { Events } from '../../core/ledger.js';
import { poll } from '../../core/wait.js';
import { leftDead, lostEvents, resentForEver } from '../../invariants/delivered.js';
import type { LiveTrial } from '../live-trial.js';

/** An event that is missing with nothing pending may be with a consumer that acknowledges before it commits. */
const GRACE_MS = 2000;
/** An event that keeps failing keeps the trial lively, so patience alone would never run out. */
const MOST_TRIES = 250;

async function settle({ id, recorder, events, options }: LiveTrial): Promise<Events[]> {
  const { suite, plan, baselines } = options;
  let latest: Events[] = [];
  recorder.touch();
  await poll(Infinity, async () => {
    if (events?.restarting) return (recorder.touch(), false);
    const [wasBusy, wasQueued, entries] = [events?.busy, events?.queued.length, recorder.entries.length];
    latest = await suite.events(id);
    const endless = resentForEver(recorder) ?? (events?.mostTries ?? 0) > MOST_TRIES;
    if (endless || recorder.quietMs > suite.patienceMs) return true;
    // The reading counts only if nothing moved while it was taken.
    if (wasBusy || recorder.entries.length > entries || latest.some(({ pending }) => pending > 0))
      return false;
    const journal = { entries: recorder.entries, plan, baseline: baselines.get(plan.input) };
    if (latest.some((each) => leftDead(each, journal).length > 0)) return recorder.quietMs > GRACE_MS;
    const missing = latest.flatMap(lostEvents).length > 0;
    if (wasQueued) return !missing && recorder.quietMs > GRACE_MS;
    return !events || !missing || recorder.quietMs > GRACE_MS;
  });
  return latest;
}

/** Lets the trial's events arrive, has any dead letters redriven, and reads what each consumer has applied. */
export async function readEvents(trial: LiveTrial): Promise<Events[]> {
  const { suite, plan } = trial.options;
  // One dead letter can hide another fault's behind it.
  for (let redrives = 0; ; redrives++) {
    const latest = await settle(trial);
    const dead = latest.flatMap(({ deadLettered = [] }) => deadLettered);
    if (dead.length === 0 || !suite.definition.redrive || redrives > plan.faults.length) return latest;
    trial.events?.heal();
    trial.recorder.add({ type: 'redriven', events: dead });
    await suite.redrive(trial.id);
  }
}
