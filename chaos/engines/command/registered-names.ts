// A worker answers a task for an activity or a workflow that it lacks with the names of those that it has.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { poll, succeeds, within } from '../../core/wait.js';
import { fromMs, messageOf, type ActivityTask, type Failure } from './messages.js';
import type { TemporalProxy } from './temporal-proxy.js';

const UNKNOWN = 'sagaChaosListActivities';
const ANSWER_MS = 10_000;
/** As the Python and TypeScript, the Go, and the Java SDK put it. */
const LIST =
  /(?:available activities|available workflows|Supported types|Known types are):? *\[?(.*?)\]?\.?$/s;

/** An application may start its workers one after another. */
const FURTHER_QUEUE_MS = 1500;

const listIn = (failure?: Failure | null): string[] | undefined =>
  LIST.exec(messageOf(failure ?? {}))?.[1]?.match(/[^\s,"]+( [^\s,"]+)*/g) ?? undefined;

/** Gives nothing if any answer has no such list, as when one handler takes every name. */
export async function activityNames({ polled, activities }: TemporalProxy): Promise<string[] | undefined> {
  const lists = await Promise.all(
    [...polled.activity].map(async (queue) => {
      const [now, timeout] = [fromMs(Date.now()), fromMs(ANSWER_MS)];
      const task: ActivityTask = {
        taskToken: randomBytes(16),
        workflowNamespace: 'default',
        workflowType: { name: UNKNOWN },
        workflowExecution: { workflowId: UNKNOWN, runId: UNKNOWN },
        activityType: { name: UNKNOWN },
        activityId: '1',
        attempt: 1,
        header: {},
        retryPolicy: {},
        ...{ scheduledTime: now, currentAttemptScheduledTime: now },
        ...{ startToCloseTimeout: timeout, scheduleToCloseTimeout: timeout, heartbeatTimeout: fromMs(0) },
      };
      const { report } = activities.deliver(task, queue);
      const answered = await within(ANSWER_MS, report.promise);
      return answered ? listIn((await report.promise)?.request.failure) : undefined;
    }),
  );
  return lists.length > 0 && lists.every((list) => list) ? (lists as string[][]).flat() : undefined;
}

/** The workflows on each queue. A queue has no list if a dynamic workflow takes every name. */
export type Offered = Map<string, string[] | undefined>;

async function workflowsOn(taskQueue: string, client: Client): Promise<string[] | undefined> {
  const workflowId = `sagaChaosListWorkflows-${randomBytes(4).toString('hex')}`;
  const handle = await client.workflow.start('sagaChaosListWorkflows', { taskQueue, workflowId });
  let failure: Failure | null | undefined;
  await poll(3 * ANSWER_MS, async () => {
    const events = (await handle.fetchHistory()).events ?? [];
    const failed = events.map(
      (each) => each.workflowTaskFailedEventAttributes ?? each.workflowExecutionFailedEventAttributes,
    );
    failure = failed.find(Boolean)?.failure;
    return Boolean(failure) || events.some((each) => each.workflowTaskCompletedEventAttributes);
  });
  await succeeds(handle.terminate());
  return listIn(failure);
}

/** For a worker whose queues have no prefix. */
export async function workflowNames({ polled }: TemporalProxy, client: Client): Promise<Offered> {
  const offered: Offered = new Map();
  // A set also yields what is added to it meanwhile.
  for (const queue of polled.workflow) {
    offered.set(queue, await workflowsOn(queue, client));
    if (offered.size === polled.workflow.size) await sleep(FURTHER_QUEUE_MS);
  }
  return offered;
}
