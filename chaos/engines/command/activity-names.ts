import { randomBytes } from 'node:crypto';
import { within } from '../../core/wait.js';
import { fromMs, messageOf, type ActivityTask } from './messages.js';
import type { TemporalProxy } from './temporal-proxy.js';

const UNKNOWN = 'sagaChaosListActivities';
const ANSWER_MS = 10_000;
/** As the Python and TypeScript, the Go, and the Java SDK put it. */
const LIST = /(?:available activities|Supported types|Known types are):? *\[?(.*?)\]?\.?$/s;

/**
 * A worker answers a task for an activity that it lacks with the names of those that it has. Gives nothing if any
 * answer has no such list, as when one handler takes every name.
 */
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
      const failure = (await within(ANSWER_MS, report.promise)) && (await report.promise)?.request.failure;
      return failure ? LIST.exec(messageOf(failure))?.[1]?.match(/[^\s,"]+( [^\s,"]+)*/g) : undefined;
    }),
  );
  return lists.length > 0 && lists.every((list) => list) ? (lists as string[][]).flat() : undefined;
}
