import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkflowExecutionDescription } from '@temporalio/client';
import type { Journal } from '../journal.js';
import { within } from '../wait.js';
import type { Interactor } from './interactor.js';
import type { LiveTrial } from './live-trial.js';
import { ask } from './patience.js';
import type { Stage } from './stage.js';
import { endless, failingTask, failsForEver, requireSearchable, silence, undelivered } from './stuck.js';
import type { Stuck } from './stuck.js';

export type Rest = Pick<Journal, 'outcome' | 'left'>;

/** Asking Temporal costs CPU, so it is asked only of a trial that has gone quiet. */
const QUIET_MS = { busy: 1000, usual: 400, skipping: 40 };
const MOST_SLACK = 8;
/** A child that was left to run on may be meant never to end. */
const MOST_SKIPS_AFTER_THE_END = 20;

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
async function askIfParked({ client }: Stage, workflowId: string): Promise<Rest | undefined> {
  const asking = client.workflow
    .getHandle(workflowId)
    .query<{ status?: string; left?: { step: string }[] } | null>('sagaStatus');
  const { status, left = [] } = (await asking.catch(() => undefined)) ?? {};
  return status === 'needs-attention' ? { outcome: status, left: left.map(({ step }) => step) } : undefined;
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
  let skipsAtTheEnd = 0;
  let slack = 1;
  const ended = closed.then((given) => ([outcome, skipsAtTheEnd] = [given, clock.skips]));

  async function passTime(open: string[]): Promise<boolean> {
    if (realWaits) return (await clock.nextTimer(open)) !== undefined;
    if (outcome) return clock.skips - skipsAtTheEnd < MOST_SKIPS_AFTER_THE_END && clock.skipToNextTimer(open);
    return (await interactor.isWaiting()) && clock.skipToNextTimer(open);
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
      (await ask(stage, 'parked', suite.definition.parked?.(setting.id, world)));
    if (left) return { outcome: 'needs-attention', left };
    if (await passTime(open.map(({ workflowId }) => workflowId))) return recorder.touch();
    if (atRest) return { outcome: known, left: [] };
    return suite.definition.parked || open.length === 0 ? undefined : askIfParked(stage, open[0]!.workflowId);
  }

  while (!recorder.entries.some(({ type }) => type === 'worker-crashed' || type === 'disturbed')) {
    const pause = slack * (trial.busy ? QUIET_MS.busy : clock.skips > 0 ? QUIET_MS.skipping : QUIET_MS.usual);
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
