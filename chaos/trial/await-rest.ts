import { setTimeout as sleep } from 'node:timers/promises';
import { entriesOf } from '../journal.js';
import type { Journal } from '../journal.js';
import { sameAttempt, sameOccurrence } from '../plan.js';
import { within } from '../wait.js';
import type { LiveTrial } from './live-trial.js';
import type { Stage } from './stage.js';

export type Rest = Pick<Journal, 'outcome' | 'left'>;

interface Stuck {
  cause: string;
  reason: string;
}

const LOOK_EVERY_MS = 500;
const FAILING_TASK_MS = 2000;
const FAILURES_IN_A_ROW = 12;

export function patienceMs({ suite }: Stage): number {
  return suite.definition.patienceMs ?? 60_000;
}

/** An activity that keeps failing although no fault is on it. */
function failsForEver({ recorder }: LiveTrial): Stuck | undefined {
  const struck = entriesOf(recorder, 'fault-struck');
  const failures = entriesOf(recorder, 'attempt-ended').filter(
    ({ at, result }) => result === 'failed' && !struck.some((entry) => sameAttempt(entry.at, at)),
  );
  const last = failures.at(-1);
  const times = failures.filter(({ at }) => sameOccurrence(at, last!.at)).length;
  const limit =
    last &&
    entriesOf(recorder, 'attempt-started').find(({ at }) => sameAttempt(at, last.at))?.maximumAttempts;
  if (!last || limit || times < FAILURES_IN_A_ROW) return undefined;
  const { activity } = last.at;
  return {
    cause: `retrying/${activity}`,
    reason: `${activity} failed ${times} times with no fault on it: ${last.error}`,
  };
}

function silence(stage: Stage, { recorder, attempts }: LiveTrial): Stuck | undefined {
  if (recorder.quietMs < patienceMs(stage)) return undefined;
  const out = attempts.find(({ open }) => open)?.at.activity;
  const what = out ? `${out} did not return` : 'nothing happened';
  return { cause: `silent/${out ?? 'workflow'}`, reason: `${what} for ${patienceMs(stage) / 1000} s` };
}

async function parked({ suite, world }: Stage, { setting }: LiveTrial): Promise<Rest | undefined> {
  const left = await suite.definition.parked?.(setting.id, world);
  return left && { outcome: 'needs-attention', left };
}

/** Looks at a workflow whose trial has gone quiet. */
async function inspect(stage: Stage, trial: LiveTrial): Promise<Rest | Stuck | undefined> {
  const { saga } = trial.setting;
  const workflow = stage.client.workflow.getHandle(saga.workflowId);
  const { pendingWorkflowTask, pendingActivities } = (await workflow.describe()).raw;

  if ((pendingWorkflowTask?.attempt ?? 0) > 1 && trial.recorder.quietMs > FAILING_TASK_MS) {
    const { events } = await workflow.fetchHistory();
    const last = events!.findLast(
      (event) => event.workflowTaskFailedEventAttributes ?? event.workflowTaskCompletedEventAttributes,
    );
    const failure = last?.workflowTaskFailedEventAttributes?.failure;
    // Temporal also fails tasks for reasons of its own, such as a reset, and those pass.
    if (failure && !failure.resetWorkflowFailureInfo && !failure.serverFailureInfo) {
      return { cause: 'workflow-task', reason: `its workflow task keeps failing: ${failure.message}` };
    }
  }
  return pendingWorkflowTask || pendingActivities?.length ? undefined : parked(stage, trial);
}

/**
 * Waits until the saga has ended or is parked. Resolves to nothing if it shows that it never will be, or if
 * its worker crashed; the journal then says why.
 */
export async function awaitRest(
  stage: Stage,
  trial: LiveTrial,
  closed: Promise<string>,
): Promise<Rest | undefined> {
  const { recorder, setting } = trial;
  const { definition } = stage.suite;

  async function afterTheWorkflow(outcome: string): Promise<Rest | undefined> {
    if ((await definition.atRest?.(setting.id, stage.world)) ?? true) return { outcome, left: [] };
    return trial.busy ? undefined : parked(stage, trial);
  }

  async function look(): Promise<Rest | Stuck | undefined> {
    if (await within(LOOK_EVERY_MS, closed)) {
      const rest = await afterTheWorkflow(await closed);
      return rest ?? sleep(LOOK_EVERY_MS / 4, undefined);
    }
    return !trial.busy && recorder.quietMs >= LOOK_EVERY_MS ? inspect(stage, trial) : undefined;
  }

  while (!recorder.entries.some(({ type }) => type === 'worker-crashed' || type === 'disturbed')) {
    const seen = (await look()) ?? failsForEver(trial) ?? silence(stage, trial);
    if (seen && 'outcome' in seen) return seen;
    if (seen) return void recorder.add({ type: 'stuck', ...seen });
  }
}
