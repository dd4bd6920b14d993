import type { Worker } from '@temporalio/worker';
import { currentAttempt, likelyAttempt, type Harness } from './attempt.js';
import type { SimulatedTask } from './rpc.js';
import { replaceCore } from './sdk-internals.js';

/** Tasks that wait for the worker's one poll, or that poll waiting for a task. */
class TaskQueue {
  private readonly tasks: Uint8Array[] = [];
  private poll?: (task: Uint8Array) => void;

  add(task: Uint8Array): void {
    if (this.poll) this.poll(task);
    else this.tasks.push(task);
    this.poll = undefined;
  }

  next(): Promise<Uint8Array> {
    const task = this.tasks.shift();
    return task ? Promise.resolve(task) : new Promise((resolve) => (this.poll = resolve));
  }
}

const queues = { activation: new TaskQueue(), activity: new TaskQueue() };

export function addTask(kind: SimulatedTask, task: Uint8Array): void {
  queues[kind].add(task);
}

/** Only the real server would hear what an activity says to Temporal, and it does not know the trial's workflows. */
export function usedTemporal(harness: Harness): void {
  const attempt = currentAttempt.getStore() ?? likelyAttempt();
  if (attempt) void harness.usedTemporal.asEvent(attempt.ref);
}

/** Has the worker take its tasks from the harness's simulator, and report there. */
export function connectToSimulator(worker: Worker, taskQueue: string, harness: Harness): void {
  replaceCore(worker, taskQueue, {
    nextActivation: () => queues.activation.next(),
    nextActivityTask: () => queues.activity.next(),
    activationCompleted: (bytes) => void harness.taskReport.asEvent('activation', bytes),
    activityCompleted: (bytes) => void harness.taskReport.asEvent('activity', bytes),
    heartbeat: (bytes) => void harness.taskReport.asEvent('heartbeat', bytes),
    clientUsed: () => usedTemporal(harness),
  });
}
