import { WorkflowFailedError } from '@temporalio/client';
import type { WorkflowOptions } from '@temporalio/client';
import { TerminatedFailure, TimeoutFailure } from '@temporalio/common';
import { kindOf } from '../faults/kinds.js';
import { describePlan } from '../plan.js';
import type { Plan } from '../plan.js';
import { TRIAL_KEY } from '../worker/trial-memo.js';
import type { TrialMemo } from '../worker/trial-memo.js';
import type { LiveTrial } from './live-trial.js';
import type { Stage } from './stage.js';

/** Only activities that a fault leaves unanswered are hurried: a short time-out elsewhere changes outcomes. */
function shortTimeouts({ baselines }: Stage, { faults, input }: Plan): Record<string, number> {
  const usual = baselines.get(input)?.durationsMs ?? {};
  const timeouts: Record<string, number> = {};
  for (const fault of faults) {
    const { timeoutMs, alone } = kindOf(fault);
    if (!timeoutMs) continue;
    // A fault that hits the whole worker hits the branches that run beside its point as well.
    for (const activity of [fault.at.activity, ...(alone ? Object.keys(usual) : [])]) {
      timeouts[activity] = Math.max(timeouts[activity] ?? 0, timeoutMs + 2 * (usual[activity] ?? 0));
    }
  }
  return timeouts;
}

/** Starts the saga as its users would, with no parent. */
export async function startSaga(stage: Stage, { setting }: LiveTrial, tries: number): Promise<void> {
  const { id, plan, worker, saga } = setting;
  const { workflow, inputs } = stage.suite.definition;
  const kinds = plan.faults.map(kindOf);
  const memo: TrialMemo = { trial: id, plan: describePlan(plan), timeoutsMs: shortTimeouts(stage, plan) };
  await stage.client.workflow.start(workflow, {
    workflowId: saga.workflowId,
    taskQueue: worker.taskQueue,
    args: await inputs[plan.input]!.args(id),
    memo: { [TRIAL_KEY]: memo },
    // A workflow task that dies with its worker is given up on only after this.
    workflowTaskTimeout: kinds.some(({ alone }) => alone) ? '2s' : undefined,
    ...(Object.assign({}, ...kinds.map((kind) => kind.startOptions?.(tries))) as Partial<WorkflowOptions>),
  });
}

/** Waits for the workflow to close, through any resets, and names its outcome. */
export async function sagaOutcome({ client, suite }: Stage, workflowId: string): Promise<string> {
  const workflow = client.workflow.getHandle(workflowId);
  for (;;) {
    try {
      return suite.definition.outcome({ result: await workflow.result() });
    } catch (error) {
      if (!(error instanceof WorkflowFailedError)) throw error;
      const { cause = error } = error;
      // A time-out that the workflow itself throws is a failure like any other.
      if (!(cause instanceof TerminatedFailure || cause instanceof TimeoutFailure)) {
        return suite.definition.outcome({ error: cause });
      }
      const { name } = (await workflow.describe()).status;
      if (name === 'TIMED_OUT') return 'timed-out';
      if (name === 'TERMINATED') return 'terminated';
      if (name === 'FAILED' && cause instanceof TimeoutFailure)
        return suite.definition.outcome({ error: cause });
    }
  }
}
