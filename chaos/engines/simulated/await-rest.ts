import { setImmediate } from 'node:timers/promises';
import { endsTrial } from '../../core/journal.js';
import type { Recorder } from '../../core/recorder.js';
import { TIMERS_THAT_RECUR } from '../../core/trial-memo.js';
import { within } from '../../core/wait.js';
import type { RunningSuite } from '../../suite/running-suite.js';
import type { Rest, RestChecks, TrialWorker } from '../../trial/engine.js';
import { runsOn, standingOf, type Closed } from '../standing.js';
import type { VirtualClock } from './virtual-clock.js';
import type { Workflows } from './workflows.js';

/** How often something that has to be asked is asked: at first, and at the least. */
const PAUSE_MS = { first: 10, longest: 200, busy: 1000 };
/** The real time that the Temporal engine gives the outside world to send a message, before it passes time. */
const QUIET_MS = 400;
/** A saga that keeps setting timers may be waiting for something that takes real time. */
const RECURRING_TIMER_MS = 50;

export interface Watched {
  id: string;
  suite: RunningSuite;
  recorder: Recorder;
  worker: TrialWorker;
  clock: VirtualClock;
  workflows: Workflows;
  closed: Promise<string>;
  /** Resolves when the server may have become idle. */
  changed(): Promise<unknown>;
}

/** Skips the clock ahead whenever nothing runs, until the saga has ended or is parked. */
export async function awaitRest(watched: Watched, checks: RestChecks): Promise<Rest | undefined> {
  const { id, suite, recorder, worker, clock, workflows } = watched;
  let end: Closed | undefined;
  /** Whether nothing has happened since the look began. */
  let isStill = (): boolean => true;

  async function skip(): Promise<'skipped'> {
    await worker.start();
    if (isStill()) clock.skip();
    recorder.touch();
    return 'skipped';
  }

  async function look(): Promise<Rest | 'skipped' | undefined> {
    const entries = recorder.entries.length;
    const [wait, timer] = [clock.first('wait'), clock.first('timer')];
    isStill = () =>
      !workflows.busy &&
      recorder.entries.length === entries &&
      clock.first('wait') === wait &&
      clock.first('timer') === timer;
    if (!workflows.find(id)!.open)
      end ??= { outcome: await watched.closed, timersPassed: clock.timersPassed };
    const outcome = end?.outcome;

    if (checks.holding() && !wait) {
      const moved = await checks.move(timer && timer.at - clock.now, isStill);
      return moved ? undefined : skip();
    }
    const asking = outcome === undefined ? checks.mayPassTime() : Promise.resolve(true);
    // A query gets no answer while a workflow task waits out a back-off or a time-out.
    const mayPassTime = (!wait || (await within(QUIET_MS, asking))) && (await asking);
    if (!mayPassTime && recorder.quietMs < QUIET_MS) return undefined;
    if (wait) return performance.now() >= (wait.notBefore ?? 0) ? skip() : undefined;

    const { timersPassed } = clock;
    const open = workflows.open.map(({ workflowId }) => workflowId);
    const standing = await standingOf(suite, id, { outcome, timersPassed, open });
    if (standing.parked) return isStill() ? standing.parked : undefined;
    const recurring = timersPassed >= TIMERS_THAT_RECUR;
    const resting = !outcome && mayPassTime && (await checks.entityAtRest?.(timer && timer.at - clock.now));
    // The project's own services can still send it a message, such as a webhook.
    const heard = recorder.quietMs >= (suite.definition.setup || suite.definition.webServer ? QUIET_MS : 0);
    if (resting) return isStill() && heard ? resting : undefined;
    if (timer && mayPassTime && !runsOn(end, timersPassed)) {
      // Only what `setup` has started can send a message unasked.
      const listens = suite.definition.setup && !outcome && clock.timersPassed === 0;
      return recorder.quietMs >= (listens ? QUIET_MS : recurring ? RECURRING_TIMER_MS : 0)
        ? skip()
        : undefined;
    }
    if (!isStill()) return undefined;
    return standing.ended ?? (recorder.quietMs >= QUIET_MS ? standing.askIfParked() : undefined);
  }

  let pauseMs = PAUSE_MS.first;
  // A look may be waiting for a query, which a workflow that the simulator has given up on never answers.
  const givenUp = recorder.next(endsTrial).then(() => undefined);
  while (!recorder.entries.some(endsTrial)) {
    const changed = watched.changed();
    const seen = workflows.busy ? undefined : await Promise.race([look(), givenUp]);
    if (typeof seen === 'object') return seen;
    const stuck = checks.stuck();
    if (stuck) return void recorder.add({ type: 'stuck', cause: stuck.cause, reason: stuck.reason });

    const quiet = !seen && !(await within(workflows.busy ? PAUSE_MS.busy : pauseMs, changed));
    pauseMs = quiet ? Math.min(2 * pauseMs, PAUSE_MS.longest) : PAUSE_MS.first;
    // One change may set off others, with no wait between them.
    await setImmediate();
  }
}
