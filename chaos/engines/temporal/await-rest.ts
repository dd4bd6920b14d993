import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkflowExecutionDescription } from '@temporalio/client';
import { endsTrial } from '../../core/journal.js';
import { within } from '../../core/wait.js';
import type { RunningSuite } from '../../suite/running-suite.js';
import type { Rest, RestChecks, Stuck } from '../../trial/engine.js';
import { runsOn, standingOf, type Closed } from '../standing.js';
import type { Clock } from './clock.js';
import { describeAll, inTransit, isIdle, isOpen } from './family.js';
import { failingTask, hasHungTask, undelivered } from './stuck.js';
import type { PooledSaga } from './worker-pool.js';
import { WorkflowTimeouts } from './workflow-timeouts.js';

/** Asking Temporal costs CPU, so it is asked only of a trial that has gone quiet. */
const QUIET_MS = { busy: 1000, usual: 400, holding: 100, skipping: 40 };
const MOST_SLACK = 8;
/** After a reset, news of a child may never come. */
const TRANSIT_MS = 3000;

interface Watched extends Pick<PooledSaga, 'id' | 'observer' | 'workflows'> {
  suite: RunningSuite;
  clock: Clock;
  closed: Promise<string>;
  realWaits: boolean;
  deploys?: boolean;
  /** Ends the saga's workflow as its own time-out would. */
  expire(this: void): Promise<unknown>;
}

export async function awaitRest(
  { id, observer, workflows, suite, clock, closed, realWaits, deploys, expire }: Watched,
  checks: RestChecks,
): Promise<Rest | undefined> {
  const { recorder } = observer;
  const { client } = suite.world;
  const idle = (workflow: WorkflowExecutionDescription): boolean => isIdle(workflow, observer.attempts);
  const timeouts = new WorkflowTimeouts(suite.definition.start);
  let end: Closed | undefined;
  let slack = 1;
  const ended = closed.then((outcome) => (end = { outcome, timersPassed: clock.timersPassed }));

  /** Asking for the timers takes a while, in which a workflow may have moved on. */
  async function areStill(described: WorkflowExecutionDescription[]): Promise<boolean> {
    const again = await Promise.all(
      described.map(({ workflowId }) => client.workflow.getHandle(workflowId).describe()),
    );
    return again.every((each, index) => idle(each) && each.historyLength === described[index]!.historyLength);
  }

  async function entityAtRest(open: WorkflowExecutionDescription[]): Promise<Rest | undefined> {
    if (!checks.entityAtRest || !open.some(({ workflowId }) => workflowId === id)) return undefined;
    const timer =
      (await checks.mayPassTime()) && (await clock.nextTimer(open.map((each) => each.workflowId)));
    return timer && (await areStill(open)) ? checks.entityAtRest(timer.inMs) : undefined;
  }

  async function passTime(described: WorkflowExecutionDescription[]): Promise<boolean> {
    const open = described.map(({ workflowId }) => workflowId);
    const isStill = (): Promise<boolean> => areStill(described);
    if (runsOn(end, clock.timersPassed)) return false;
    if (realWaits) return clock.awaitsTimer(open, end ? suite.patienceMs : Infinity);
    if (!end && !(await checks.mayPassTime())) return false;

    const own = described.find(({ workflowId }) => workflowId === id);
    const leftMs = own ? timeouts.leftMs(own, recorder.ms, clock.savedMs) : Infinity;
    const timer = Number.isFinite(leftMs) ? await clock.nextTimer(open) : undefined;
    if (timer?.inMs === undefined || timer.inMs < leftMs) return clock.skipToNextTimer(open, isStill);
    if (await isStill()) await expire();
    return true;
  }

  async function look(): Promise<Rest | Stuck | undefined> {
    // Its next task will fail, but may not be due for days.
    if (clock.replayError)
      return { cause: 'workflow-task', reason: `its next workflow task will fail: ${clock.replayError}` };
    const known = end?.outcome;
    const entries = recorder.entries.length;
    const all = await describeAll(client, workflows);
    const open = all.filter(isOpen);
    for (const workflow of open) {
      const stuck = await failingTask(suite, recorder.quietMs, workflow, deploys);
      if (stuck) return stuck;
    }
    // On a busy machine every trial looks quiet, and asking as often would make it busier still.
    slack = open.every(idle) ? 1 : Math.min(2 * slack, MOST_SLACK);
    if (slack > 1) return realWaits ? recorder.touch() : undefined;
    // Workflows are asked one after another, and work may have passed between them meanwhile.
    if (open.length > 0 && recorder.entries.length > entries) return undefined;

    if (recorder.quietMs < TRANSIT_MS && inTransit(all)) return undefined;

    const ids = open.map(({ workflowId }) => workflowId);
    if (checks.holding()) {
      const timer = await clock.nextTimer(ids);
      if (!timer || (await checks.move(timer.inMs, () => recorder.entries.length === entries)))
        return undefined;
      return (await passTime(open)) ? recorder.touch() : undefined;
    }

    const standing = await standingOf(suite, id, {
      outcome: known,
      timersPassed: clock.timersPassed,
      open: ids,
    });
    if (standing.parked) return standing.parked;
    const resting = !known && (await entityAtRest(open));
    if (resting) return recorder.entries.length > entries ? undefined : resting;
    if (await passTime(open)) return recorder.touch();
    // The attempt that a termination overtook is about to end, and faults may be due in what it sets off.
    const overtaken = suite.definition.atRest && (known === 'terminated' || known === 'timed-out');
    const moved = recorder.entries.length > entries || (observer.busy && recorder.quietMs < QUIET_MS.busy);
    if (!standing.ended) return standing.askIfParked();
    return overtaken && moved ? undefined : standing.ended;
  }

  function quietMs(): number {
    if (checks.holding()) return QUIET_MS.holding;
    if (observer.busy) return QUIET_MS.busy;
    return clock.timersPassed > 0 && !realWaits ? QUIET_MS.skipping : QUIET_MS.usual;
  }

  while (!recorder.entries.some(endsTrial)) {
    const pause = slack * quietMs();
    await (end ? sleep(QUIET_MS.usual / 2) : within(pause, ended));
    const seen = (end || recorder.quietMs >= pause ? await look() : undefined) ?? checks.stuck();
    if (!seen) continue;
    if ('outcome' in seen) return seen;
    const { silent, ...why } = seen;
    const open = silent ? (await describeAll(client, workflows)).filter(isOpen) : [];
    const reason = undelivered(open, observer);
    const hungTask = open.some(hasHungTask) || undefined;
    return void recorder.add(reason ? { type: 'disturbed', reason } : { type: 'stuck', ...why, hungTask });
  }
}
