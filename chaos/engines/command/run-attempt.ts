// Does from outside the worker what `worker/activity-interceptor.ts` does inside it.
import { crowdFor, resultOfRuns, type Directive } from '../../core/attempt.js';
import { shortRetryMs } from '../../core/trial-memo.js';
import { within } from '../../core/wait.js';
import { proto } from '../../worker/sdk-internals.js';
import { parseJson } from '../../core/parse-json.js';
import { outlineResult } from '../../worker/outline-result.js';
import type { ActivityTasks, Delivery } from './activity-tasks.js';
import type { Callers } from './dependencies/callers.js';
import type { Links } from './dependencies/links.js';
import type { Refusals } from './dependencies/refusals.js';
import { fromMs, msOf, textOf, type ActivityTask, type Payload } from './messages.js';
import type { ProxiedTrial, RunningAttempt } from './proxied-trial.js';
import { errorOf, injected, resultOf, type Report } from './reports.js';

const LOOK_MS = 250;
/** SDKs send no report once an attempt's time is up. It counts as over when it has made no call for this long. */
const SILENT_MS = 1500;
/** More callers than the pools of most clients have connections by default. */
const USUAL_POOL = 10;
const MOST_CALLERS = 100;
/** A loop's later rounds are like these. */
const MOST_HEARTBEATS = 3;

const { Payloads } = proto.temporal.api.common.v1;

/** Other SDKs allow a heartbeat several details, and the trial keeps one payload for each. */
function packed(details: ActivityTask['heartbeatDetails']): Payload | undefined {
  return details?.payloads?.length ? { data: Payloads.encode(details).finish() } : undefined;
}

export interface AttemptOptions {
  trial: ProxiedTrial;
  task: ActivityTask;
  queue: string;
  tasks: ActivityTasks;
  callers: Callers;
  links: Links;
  refusals: Refusals;
  /** The trial has ended, so its observer is to hear no more. */
  isOver: () => boolean;
}

async function awaitReport(
  { trial, task, isOver }: AttemptOptions,
  attempt: RunningAttempt,
  delivery: Delivery,
): Promise<Report> {
  const { workflowId, runId } = task.workflowExecution!;
  let [calls, busyAt] = [0, Date.now()];
  attempt.isOverdue = () => Date.now() > delivery.overdueAt;
  while (!(await within(LOOK_MS, delivery.report.promise))) {
    const overdue = attempt.isOverdue();
    if (!overdue || attempt.openCalls > 0 || attempt.calls.length > calls) busyAt = Date.now();
    calls = attempt.calls.length;
    const elsewhere =
      !overdue &&
      trial.run(workflowId!, runId!).completed.has(task.activityId!) &&
      trial.observer.attempts.findLast(({ info }) => info.scheduling === attempt.info.scheduling)?.info ===
        attempt.info;
    if (!elsewhere && Date.now() - busyAt < SILENT_MS && !isOver()) continue;
    delivery.report.resolve(undefined);
    return elsewhere ? 'elsewhere' : 'silent';
  }
  return (await delivery.report.promise) ?? 'silent';
}

async function execute(
  options: AttemptOptions,
  attempt: RunningAttempt,
  directive?: Directive,
): Promise<Report> {
  const { trial, task, queue, tasks, callers, links, refusals, isOver } = options;
  const crowd =
    directive === 'crowd' ? Math.min(crowdFor(Math.max(links.open.size, USUAL_POOL)), MOST_CALLERS) : 0;
  if (crowd) attempt.crowd = new Set();
  let heartbeats = 0;
  function run(copy: number): Promise<Report> {
    const delivery = tasks.deliver(task, queue, copy);
    delivery.onHeartbeat = (details) => {
      if (copy > 0 || !details?.payloads?.length || heartbeats++ >= MOST_HEARTBEATS || isOver()) return;
      trial.observer.heartbeat(attempt.ref, packed(details)!, packed(task.heartbeatDetails));
    };
    return awaitReport(options, attempt, delivery);
  }

  await callers.turnOf(trial, attempt);
  const [before, began] = [links.sentByProxy(), performance.now()];
  const runs = await Promise.all(Array.from({ length: crowd || 1 }, (_, copy) => run(copy)));
  if (directive === 'run-twice') runs.unshift(await run(1));
  callers.ended(trial, attempt);
  if (!tasks.alive || isOver()) return 'silent';

  const results = runs.map((report) => resultOf(report, task));
  const after = await trial.observer.attemptRan(attempt.ref, {
    result: resultOfRuns(results),
    runs: runs.length,
    returned: runs.flatMap((report, index) =>
      typeof report === 'object' && results[index] === 'ok'
        ? [outlineResult(parseJson(textOf(report.request.result)), textOf(task.input))]
        : [],
    ),
    ...refusals.since(began),
    poolWasFull: attempt.crowd && attempt.crowd.size > 0 && attempt.crowd.size < crowd,
    proxies: [...links.sentByProxy()].flatMap(([name, sent]) => (sent > (before.get(name) ?? 0) ? name : [])),
  });
  return injected(after) ?? runs[0]!;
}

/** Reports an attempt to its trial, waits for that one's word, and carries it out. */
export async function runAttempt(options: AttemptOptions): Promise<void> {
  const { trial, task, tasks, isOver } = options;
  const { observer } = trial;
  const info = trial.describe(task);
  const { ref, directive, resumeFrom } = (await observer.attemptStarted(info))!;
  if (resumeFrom) task.heartbeatDetails = resumeFrom.details && Payloads.decode(resumeFrom.details.data!);
  const input = textOf(task.input);
  const attempt = { ref, info, input, calls: [], openCalls: 0, isOverdue: () => false };
  const report = injected(directive) ?? (await execute(options, attempt, directive));
  if (!tasks.alive || isOver()) return;

  const failure = typeof report === 'object' ? report.request.failure?.applicationFailureInfo : undefined;
  const retryMs = msOf(failure?.nextRetryDelay) || undefined;
  await observer.attemptEnded(ref, resultOf(report, task), errorOf(report), retryMs);
  if (retryMs && info.waits) failure!.nextRetryDelay = fromMs(shortRetryMs(retryMs));
  if (typeof report === 'object')
    await tasks.forward(report.method, { ...report.request, taskToken: task.taskToken });
}
