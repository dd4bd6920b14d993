import { WorkflowFailedError } from '@temporalio/client';
import type { WorkflowOptions } from '@temporalio/client';
import { TerminatedFailure, TimeoutFailure } from '@temporalio/common';
import { UsageError } from '../errors.js';
import { kindOf } from '../faults/kinds.js';
import type { Steps } from '../journal.js';
import { describePlan, trialId } from '../plan.js';
import type { Plan } from '../plan.js';
import { markdownText } from '../reports/printable.js';
import { TRIAL_KEY } from '../sandbox/trial-memo.js';
import type { TrialMemo } from '../sandbox/trial-memo.js';
import { searchAttributesOf } from '../stack/search-attributes.js';
import type { LoadedSuite } from '../suite/load-suite.js';
import { nearest } from '../suite/nearest.js';
import { OUTCOMES } from '../suite/suite.js';
import type { Ending } from '../suite/suite.js';
import type { LiveTrial } from './live-trial.js';
import { ask } from './patience.js';
import type { Stage } from './stage.js';

/** Only activities that a fault leaves unanswered are hurried: a short time-out elsewhere changes outcomes. */
function shortTimeouts({ baselines, habits, suite }: Stage, { faults, input }: Plan): Record<string, number> {
  const usual = { ...baselines.get(input)?.durationsMs, ...habits.slowMs };
  const { steps, reads = [] } = suite.definition;
  const all = [
    ...Object.keys(usual),
    ...reads,
    ...Object.entries(steps)
      .flat()
      .filter((name) => name !== null),
  ];
  const timeouts: Record<string, number> = {};
  for (const fault of faults) {
    const { timeoutMs, alone } = kindOf(fault);
    if (!timeoutMs) continue;
    // A fault that hits the whole worker hits the branches that run beside its point as well.
    for (const activity of [fault.at.activity, ...(alone ? all : [])]) {
      timeouts[activity] = Math.max(timeouts[activity] ?? 0, timeoutMs + 2 * (usual[activity] ?? 0));
    }
  }
  return timeouts;
}

function labelsOf(steps: Steps, { faults }: Plan): Record<string, string> {
  const labels = new Map<string, string>(
    Object.entries(steps).flatMap(([step, undo]) => (undo ? [[undo, `undo ${step}`]] : [])),
  );
  for (const { kind, at } of faults.filter(({ at }) => !at.event)) {
    const key = `${at.activity} ${at.occurrence}`;
    labels.set(key, labels.has(key) ? `${labels.get(key)}, ${kind}` : `fault: ${kind}`);
  }
  return Object.fromEntries(labels);
}

/** Starts the saga as its users would, with no parent. */
export async function startSaga(stage: Stage, { setting }: LiveTrial, tries: number): Promise<void> {
  const { id, plan, load, worker, saga } = setting;
  const { definition, inputs, source } = stage.suite;
  const args = await ask(stage, 'input', inputs[plan.input]!.args(id, stage.world));
  if (!Array.isArray(args))
    throw new UsageError(`${source}: input: return the workflow's arguments as an array`);
  const name = load?.name ?? trialId(stage.suite.name, plan);
  const kinds = plan.faults.map(kindOf);
  const memo: TrialMemo = {
    trial: id,
    plan: load?.faults ?? describePlan(plan),
    labels: labelsOf(definition.steps, plan),
    timeoutsMs: shortTimeouts(stage, plan),
    outages: plan.faults.flatMap((fault) =>
      (fault.outage ?? kindOf(fault).persists) ? fault.at.activity : [],
    ),
  };
  await stage.client.workflow.start(definition.workflow, {
    workflowId: saga.workflowId,
    taskQueue: worker.taskQueue,
    args,
    memo: { [TRIAL_KEY]: memo },
    staticSummary: markdownText(memo.plan.join('; then ')).slice(0, 90),
    staticDetails: [
      `**Trial** ${markdownText(name)}`,
      ...memo.plan.map((fault) => `- ${markdownText(fault)}`),
    ].join('\n\n'),
    searchAttributes: stage.temporal.own
      ? searchAttributesOf(stage.suite.name, name, load ? undefined : plan)
      : undefined,
    // A workflow task that dies with its worker is given up on only after this.
    workflowTaskTimeout: kinds.some(({ alone }) => alone) ? '2s' : undefined,
    ...(Object.assign({}, ...kinds.map((kind) => kind.startOptions?.(tries))) as Partial<WorkflowOptions>),
  });
}

function nameOutcome({ definition, source }: LoadedSuite, ending: Ending): string {
  const outcome = definition.outcome(ending);
  if (OUTCOMES.includes(outcome)) return outcome;
  // `honest` would have no claim to check.
  throw new UsageError(
    `${source}: outcome returned ${JSON.stringify(outcome)}.${nearest(String(outcome), [...OUTCOMES])}`,
  );
}

/** Waits for the workflow to close, through any resets, and names its outcome. */
export async function sagaOutcome({ client, suite }: Stage, workflowId: string): Promise<string> {
  const workflow = client.workflow.getHandle(workflowId);
  for (;;) {
    try {
      return nameOutcome(suite, { result: await workflow.result() });
    } catch (error) {
      if (!(error instanceof WorkflowFailedError)) throw error;
      const { cause = error } = error;
      // A time-out that the workflow itself throws is a failure like any other.
      if (!(cause instanceof TerminatedFailure || cause instanceof TimeoutFailure)) {
        return nameOutcome(suite, { error: cause });
      }
      const { name } = (await workflow.describe()).status;
      if (name === 'TIMED_OUT') return 'timed-out';
      if (name === 'TERMINATED') return 'terminated';
      if (name === 'FAILED' && cause instanceof TimeoutFailure) return nameOutcome(suite, { error: cause });
    }
  }
}
