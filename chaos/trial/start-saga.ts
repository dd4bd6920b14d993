import type { WorkflowOptions } from '@temporalio/client';
import { UsageError } from '../core/errors.js';
import type { Steps } from '../core/journal.js';
import { describePlan, trialId, type Plan } from '../core/plan.js';
import { markdownText } from '../core/printable.js';
import { TRIAL_KEY, type TrialMemo } from '../core/trial-memo.js';
import { kindOf } from '../faults/kinds.js';
import type { Stage } from '../run/environment.js';
import { searchAttributesOf } from '../servers/search-attributes.js';
import type { LiveTrial } from './live-trial.js';
import { ask } from './patience.js';

/** Only activities that a fault leaves unanswered are hurried: a short time-out elsewhere changes outcomes. */
function shortTimeouts(
  { baselines, timings, suite }: Stage,
  { faults, input }: Plan,
): Record<string, number> {
  const usual = { ...baselines.get(input)?.durationsMs, ...timings.slowMs };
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
