import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkflowExecutionDescription } from '@temporalio/client';
import { z } from 'zod';
import type { Journal } from '../core/journal.js';
import { within } from '../core/wait.js';
import type { Stage } from '../run/environment.js';
import type { Interactor } from './interactor.js';
import type { LiveTrial } from './live-trial.js';
import { ask, askFor, patienceMs } from './patience.js';
import {
  endless,
  failingTask,
  failsForEver,
  requireSearchable,
  silence,
  undelivered,
  type Stuck,
} from './stuck.js';

export type Rest = Pick<Journal, 'outcome' | 'left'>;

/** Asking Temporal costs CPU, so it is asked only of a trial that has gone quiet. */
const QUIET_MS = { busy: 1000, usual: 400, skipping: 40 };
const MOST_SLACK = 8;
/** Past this many, timers may be meant never to end: a child's that was left to run on, or a parked saga's reminders. */
const TIMERS_THAT_RECUR = 20;

const parkedSteps = z.array(z.string()).nullish();

/** Also adds their children to the trial's workflows. */
async function openWorkflows(
  { client }: Stage,
  { workflows }: LiveTrial,
): Promise<WorkflowExecutionDescription[]> {
  const open: WorkflowExecutionDescription[] = [];
  for (const id of workflows) {
    const workflow = await client.workflow.getHandle(id).describe();
    for (const { workflowId, runId } of workflow.raw.pendingChildren ?? [])
      if (runId) workflows.add(workflowId!);
    if (workflow.status.name === 'RUNNING') open.push(workflow);
  }
  return open;
}

function isIdle({ raw }: WorkflowExecutionDescription): boolean {
  return (
    !raw.pendingWorkflowTask &&
    !raw.pendingActivities?.length &&
    (raw.pendingChildren ?? []).every(({ runId }) => runId)
  );
}

/** Any workflow can say that it is parked by answering this query, as the library's sagas do. */
async function askIfParked({ client }: Stage, workflowIds: string[]): Promise<Rest | undefined> {
  type Status = { status?: string; left?: { step: string }[] } | null;
  const answers = await Promise.all(
    workflowIds.map((id) =>
      client.workflow
        .getHandle(id)
        .query<Status>('sagaStatus')
        .catch(() => null),
    ),
  );
  const parked = answers.filter((answer) => answer?.status === 'needs-attention');
  const left = parked.flatMap((answer) => answer!.left ?? []).map(({ step }) => step);
  return parked.length > 0 ? { outcome: 'needs-attention', left } : undefined;
}

/**
 * Waits until the saga has ended or is parked, and skips the time in which it only waits for timers.
 * Resolves to nothing if it never will, or if its worker crashed; the journal then says why.
 */
export async function awaitRest(
  stage: Stage,
  trial: LiveTrial,
  closed: Promise<string>,
  interactor: Interactor,
): Promise<Rest | undefined> {
  const { recorder, setting, clock } = trial;
  const { suite, world, realWaits } = stage;
  let outcome: string | undefined;
  let timersAtTheEnd = 0;
  let slack = 1;
  const ended = closed.then((given) => ([outcome, timersAtTheEnd] = [given, clock.timersPassed]));

  async function passTime(open: string[]): Promise<boolean> {
    if (outcome && clock.timersPassed - timersAtTheEnd >= TIMERS_THAT_RECUR) return false;
    if (realWaits) return clock.awaitsTimer(open, outcome ? patienceMs(stage) : Infinity);
    return (outcome !== undefined || (await interactor.isWaiting())) && clock.skipToNextTimer(open);
  }

  async function look(): Promise<Rest | Stuck | undefined> {
    const known = outcome;
    const entries = recorder.entries.length;
    const open = await openWorkflows(stage, trial);
    for (const workflow of open) {
      const stuck = await failingTask(stage, trial, workflow);
      if (stuck) return stuck;
    }
    // On a busy machine every trial looks quiet, and asking as often would make it busier still.
    slack = open.every(isIdle) ? 1 : Math.min(2 * slack, MOST_SLACK);
    if (slack > 1) return realWaits ? recorder.touch() : undefined;
    // Workflows are asked one after another, and work may have passed between them meanwhile.
    if (open.length > 0 && recorder.entries.length > entries) return undefined;

    const atRest =
      known && ((await ask(stage, 'atRest', suite.definition.atRest?.(setting.id, world))) ?? true);
    const left =
      (!atRest || known === 'needs-attention') &&
      (await askFor(stage, 'parked', suite.definition.parked?.(setting.id, world), parkedSteps));
    if (left && left.length > 0) return { outcome: 'needs-attention', left };

    const ids = open.map(({ workflowId }) => workflowId);
    const mayBeParked = !atRest && !suite.definition.parked;
    const reminding =
      mayBeParked && clock.timersPassed >= TIMERS_THAT_RECUR && (await askIfParked(stage, ids));
    if (reminding) return reminding;
    if (await passTime(ids)) return recorder.touch();
    if (atRest) return { outcome: known, left: [] };
    return mayBeParked ? askIfParked(stage, ids) : undefined;
  }

  while (!recorder.entries.some(({ type }) => type === 'worker-crashed' || type === 'disturbed')) {
    const pause =
      slack *
      (trial.busy
        ? QUIET_MS.busy
        : clock.timersPassed > 0 && !realWaits
          ? QUIET_MS.skipping
          : QUIET_MS.usual);
    await (outcome ? sleep(QUIET_MS.usual / 2) : within(pause, ended));
    requireSearchable(stage, trial);
    const seen =
      (outcome || recorder.quietMs >= pause ? await look() : undefined) ??
      failsForEver(stage, trial) ??
      endless(trial);
    if (seen && 'outcome' in seen) return seen;
    if (seen) return void recorder.add({ type: 'stuck', ...seen });

    const silent = silence(stage, trial);
    if (!silent) continue;
    const reason = undelivered(await openWorkflows(stage, trial), trial);
    return void recorder.add(reason ? { type: 'disturbed', reason } : { type: 'stuck', ...silent });
  }
}
