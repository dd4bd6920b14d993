import { entriesOf } from '../core/journal.js';
import { sameAttempt } from '../core/plan.js';
import { poll, within } from '../core/wait.js';
import type { HeldResource } from '../worker/rpc.js';
import type { LiveAttempt } from './engine.js';
import type { LiveTrial } from './live-trial.js';
import { cutShort, patientMs } from './short-timeouts.js';

/** How long an attempt may stay out after the saga's end before the worker is asked what holds it. */
const GRACE_MS = 8000;
/** For a release or a rollback that an activity did not wait for. */
const STRAGGLER_MS = 2000;

/** The statement on which an attempt has hung beyond its shortened time-out. No healing ends that. */
function hungStatement(trial: LiveTrial, attempt: LiveAttempt): string | undefined {
  const call = trial.calls.find(
    ({ at, open, info }) =>
      open && info.protocol === 'postgres' && !info.onWire && sameAttempt(at, attempt.at),
  );
  const wasCutShort = call && cutShort(trial, [attempt]).length > 0;
  return wasCutShort ? call.at.call : undefined;
}

/** A statement that hangs gets the time to reach a deadline of its own, until a trial has shown that it has none. */
async function awaitAttempts(trial: LiveTrial): Promise<void> {
  const { recorder, attempts } = trial;
  const { suite, timings } = trial.options;
  const began = recorder.ms;
  function isGivenUp(attempt: LiveAttempt): boolean {
    const statement = hungStatement(trial, attempt);
    if (!statement) return recorder.ms > began + GRACE_MS;
    const endless = timings.endless.get(attempt.at.activity) ?? new Set<string>();
    if (recorder.ms > attempt.startedMs + patientMs(suite) + GRACE_MS)
      timings.endless.set(attempt.at.activity, endless.add(statement));
    return endless.has(statement);
  }
  await poll(Infinity, () => attempts.every((attempt) => !attempt.open || isGivenUp(attempt)));
}

/** A cancelled or timed-out attempt runs on, and may yet have its effect. Notes what such attempts leak. */
export async function drainAttempts(trial: LiveTrial, stuck: boolean): Promise<void> {
  const { id, recorder } = trial;
  const { worker, suite } = trial.options;
  const blame = (reason: string): void =>
    recorder.add(worker.alone ? { type: 'worker-starved', reason } : { type: 'disturbed', reason });

  for (const { at } of entriesOf(recorder, 'attempt-started')) suite.activities.add(at.activity);
  if (!stuck) await awaitAttempts(trial);

  let held: HeldResource[] = [];
  const asked = poll(STRAGGLER_MS, async () => (held = await worker.heldResources(id, false)).length === 0);
  if (!(await within(suite.patienceMs, asked))) {
    blame("the worker's event loop is blocked");
    return worker.kill('its event loop was blocked');
  }
  if (held.length > 0) held = await worker.heldResources(id, true);
  for (const { activity, what, starved } of held) {
    // On a shared worker, another trial may be the one that fills the pool.
    if (starved) blame(`${activity} ${what}`);
    else recorder.add({ type: 'leak', activity, what });
  }
  if (held.some(({ starved }) => starved) && worker.alone) return worker.kill();
  if (stuck || held.length > 0) return;

  if (!(await poll(suite.patienceMs, () => !trial.busy))) {
    recorder.add({
      type: 'disturbed',
      reason: 'an attempt never returned, so its effect may be yet to come',
    });
  }
  await poll(STRAGGLER_MS, () => trial.calls.every(({ open, info }) => !open || info.protocol !== 'http'));
  for (const { at } of trial.calls.filter(({ open, info }) => open && info.protocol === 'http')) {
    recorder.add({ type: 'leak', activity: at.activity, what: 'an HTTP reply was never read to its end' });
  }
}
