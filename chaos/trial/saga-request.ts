import { describePlan, TIME_OUT, trialId } from '../core/plan.js';
import { activitiesIn } from '../core/steps.js';
import { SHORT_TIMEOUT_MS } from '../faults/fault-kind.js';
import { hitsWorker, kindOf } from '../faults/kinds.js';
import type { SagaRequest } from './engine.js';
import type { TrialOptions } from './live-trial.js';
import { argsOf } from './recorded-input.js';
import { patientMs } from './short-timeouts.js';
import { timelineLabels } from './timeline-labels.js';

type Requested = Pick<TrialOptions, 'baselines' | 'timings' | 'suite' | 'patient' | 'plan' | 'load'>;

/** Only activities that a fault leaves unanswered are hurried: a short time-out elsewhere changes outcomes. */
function shortTimeouts({
  baselines,
  timings,
  suite,
  patient = [],
  plan: { faults, input },
}: Requested): Record<string, number> {
  const usual = { ...baselines.get(input)?.durationsMs, ...timings.slowMs };
  const { steps, reads = [] } = suite.definition;
  const all = [...Object.keys(usual), ...reads, ...activitiesIn(steps)];
  const timeouts: Record<string, number> = {};
  for (const fault of faults) {
    const { timeoutMs = fault.mode === TIME_OUT ? SHORT_TIMEOUT_MS : 0, target } = kindOf(fault);
    if (!timeoutMs) continue;
    // A fault that hits the whole worker hits the branches that run beside its point as well.
    for (const activity of [
      fault.at.activity,
      ...(target === 'worker' || target === 'heartbeat' ? all : []),
    ]) {
      timeouts[activity] = Math.max(timeouts[activity] ?? 0, timeoutMs + 2 * (usual[activity] ?? 0));
    }
  }
  for (const activity of patient) timeouts[activity] = patientMs(suite);
  return timeouts;
}

/** What a plan asks of the saga's start. `tries` have missed before this one. */
export async function sagaRequest(
  id: string,
  options: Requested,
  tries: number,
  shared?: string,
): Promise<SagaRequest> {
  const { suite, plan, load, timings } = options;
  const { start, tools = {} } = suite.definition;
  // A workflow knows a tool only by the activity that runs it.
  const typesOf = (name: string): string[] =>
    suite.activities.has(name) ? [name] : [name, ...Object.keys(tools)];
  const timeouts = Object.entries(shortTimeouts(options)).sort(([, a], [, b]) => a - b);
  return {
    args: await argsOf(suite, plan, id, shared),
    options: start && { ...start, signalArgs: await suite.signalArgs(id, shared) },
    name: load?.name ?? trialId(suite.name, plan),
    faults: load?.faults ?? describePlan(plan),
    kinds: load ? undefined : plan.faults.map(({ kind }) => kind),
    labels: timelineLabels(suite.definition.steps ?? {}, plan, timings.workflowsOf),
    timeoutsMs: Object.fromEntries(timeouts.flatMap(([name, ms]) => typesOf(name).map((type) => [type, ms]))),
    outages: plan.faults.flatMap((fault) =>
      (fault.outage ?? kindOf(fault).persists) ? typesOf(fault.at.activity) : [],
    ),
    fragile: hitsWorker(plan),
    executionTimeoutMs: plan.faults.map((fault) => kindOf(fault).executionTimeoutMs?.(tries)).find(Boolean),
  };
}
