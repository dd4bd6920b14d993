import { readFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { UsageError } from '../../core/errors.js';
import { poll } from '../../core/wait.js';
import type { WorkerCommand } from '../../core/worker-command.js';
import { fromLog, logTail } from '../../servers/log-tail.js';
import type { CommandProcess, Listening } from './command-process.js';
import type { Refusals } from './dependencies/refusals.js';
import type { TemporalProxy } from './temporal-proxy.js';

const START_MS = 60_000;
/** An application may start its workers one after another. */
const FURTHER_QUEUE_MS = 15_000;

const quoted = (queues: Iterable<string>): string => [...queues].map((name) => `"${name}"`).join(', ');

/** A command took no workflows. `output` is set if it ended. */
export class NotPolling extends UsageError {
  constructor(
    message: string,
    readonly seen: Listening & { activityQueues: string[]; output?: string },
  ) {
    super(message);
  }
}

/** Rejects, and says which way it failed, unless the command comes to poll its queue. With no queue, any will do. */
export async function awaitPolling(
  { command, taskQueue, timeout = START_MS }: WorkerCommand,
  process: CommandProcess,
  proxy: TemporalProxy,
  logFile: string,
  refusals: Refusals,
): Promise<void> {
  const { workflow, activity } = proxy.polled;
  const ready = (): boolean => (taskQueue ? workflow.has(taskQueue) : workflow.size > 0);
  // With no queue, the command is only being tried. One that is up as something else is not waited for in full.
  const isUp = (): boolean =>
    workflow.size > 0 || (!taskQueue && activity.size + process.listening.ports.length > 0);
  await poll(timeout, () => Boolean(process.ended) || isUp());
  if (isUp()) await poll(Math.min(timeout, FURTHER_QUEUE_MS), () => Boolean(process.ended) || ready());
  if (ready() && !process.ended) return;

  function reason(): string {
    if (process.ended?.missing) return 'could not be run, as a program is missing or not executable';
    if (process.ended) return `${process.ended.how}, but a worker has to keep running`;
    if (workflow.size > 0)
      return `polls for workflows on ${quoted(workflow)}, not on "${taskQueue}". Correct workerCommand.taskQueue`;
    const late = `never polled for workflows in ${(isUp() ? FURTHER_QUEUE_MS : timeout) / 1000} s`;
    if (activity.size > 0) return `${late}, only for activities on ${quoted(activity)}`;
    if (proxy.connected) return `${late}, although it connected to Temporal`;
    return (
      `${late}, and never connected to the address in TEMPORAL_ADDRESS. If it reads another variable, set that in ` +
      'workerCommand.env. If its port is fixed, give workerCommand.temporalPort'
    );
  }
  const output = process.ended && stripVTControlCharacters(readFileSync(logFile, 'utf8'));
  throw new NotPolling(
    `The worker's command \`${command}\` ${reason()}.${logTail(logFile) && ` ${fromLog(logFile)}`}${refusals.explain()}`,
    { ...process.listening, activityQueues: [...activity], output },
  );
}

/** A saga that waits for a worker which the suite does not start must not be reported as one that never ends. */
export async function requireQueue(
  { polled, activities }: TemporalProxy,
  kind: 'workflow' | 'activity',
  queue: string,
  name: string,
): Promise<void> {
  if (await poll(2 * FURTHER_QUEUE_MS, () => polled[kind].has(queue) || !activities.alive)) return;
  throw new UsageError(
    `The workflow puts ${name} on the queue "${queue}", but the worker's command polls for such tasks ` +
      `${polled[kind].size > 0 ? `only on ${quoted(polled[kind])}` : 'on none'}. Have it start that worker too.`,
  );
}
