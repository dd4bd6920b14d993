import { sameAttempt, type Fault } from '../../core/plan.js';
import { deferred, within } from '../../core/wait.js';
import type { LiveAttempt } from '../engine.js';
import type { LiveTrial } from '../live-trial.js';

/** Between two calls, the first saga may have a lock that the second waits for, and a deadline of its own. */
const LOCKED_MS = 1000;

/**
 * Holds the first saga while the second runs as far as it can, or up to the fault's `until`. The second then pauses
 * while the first does the same, and after that both are free. Resolves when the first is to go on.
 */
export async function interleave(
  first: LiveTrial,
  attempt: LiveAttempt,
  { at, until }: Fault,
  second: LiveTrial,
  start: () => Promise<unknown>,
): Promise<boolean> {
  const resume = deferred();
  let reached = until === undefined;
  second.schedule.beforeAttempt = (own) => {
    if (!until || !sameAttempt(own.at, until)) return undefined;
    reached = true;
    return second.schedule.keep(own, resume.promise);
  };
  const running = second.schedule.holds.add();
  const ended = start();
  async function blocked(): Promise<void> {
    while (!(await within(LOCKED_MS / 4, running)))
      if (second.busy && second.recorder.quietMs > LOCKED_MS) return;
  }
  // The first is not marked as held, so that none of its timers fires meanwhile.
  await Promise.race([at.call ? blocked() : running, ended]);

  second.schedule.pause(resume.promise);
  void first.schedule.holds.add().then(() => resume.resolve());
  return reached && second.attempts.length > 0 && attempt.open;
}
