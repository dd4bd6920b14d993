// All that the simulated engine uses of the SDK beyond its public API. A new SDK can break this file and no other.
import { createRequire } from 'node:module';
import { setImmediate } from 'node:timers/promises';
import type * as Proto from '@temporalio/proto';
import type { Worker } from '@temporalio/worker';

/** The minor versions whose Worker has the parts that `replaceCore` takes hold of, and that the generator has run on. */
export const SIMULATED_SDKS = { oldest: 13, newest: 28 };

const fromWorker = createRequire(createRequire(import.meta.url).resolve('@temporalio/worker'));

/** In 1.13, Core can leave a workflow stuck that has stopped waiting for an activity or a child. In 1.28 it does not. */
export const ABANDONS_SAFELY =
  Number((fromWorker('../package.json') as { version: string }).version.split('.')[1]) >= 28;

/** The worker's own copy, as the messages between it and Core change with each version. */
export const proto = fromWorker('@temporalio/proto') as typeof Proto;

/** Core's side of a worker. Each message is an encoded protobuf. */
export interface Core {
  nextActivation(): Promise<Uint8Array>;
  nextActivityTask(): Promise<Uint8Array>;
  activationCompleted(completion: Uint8Array): void;
  activityCompleted(completion: Uint8Array): void;
  heartbeat(heartbeat: Uint8Array): void;
  /** An activity has asked for its worker's client. */
  clientUsed(): void;
}

interface WorkerParts {
  nativeWorker: object;
  workflowCreator: { isolateExecutionTimeoutMs?: number };
  options: { taskQueue: string };
  client?: object;
}

/**
 * Gives a worker that has yet to run another source of tasks, under the name of `taskQueue`. It has to be in
 * debug mode, where workflows run on this thread.
 */
export function replaceCore(worker: Worker, taskQueue: string, core: Core): void {
  const parts = worker as unknown as WorkerParts;
  parts.options.taskQueue = taskQueue;
  parts.nativeWorker = Object.assign(Object.create(parts.nativeWorker) as object, {
    // The SDK charges an unhandled rejection to the workflow that ran last, so each gets a turn of its own.
    pollWorkflowActivation: async () => setImmediate(await core.nextActivation()),
    pollActivityTask: () => core.nextActivityTask(),
    pollNexusTask: () => new Promise(() => {}),
    completeWorkflowActivation: (bytes: Uint8Array) => Promise.resolve(core.activationCompleted(bytes)),
    completeActivityTask: (bytes: Uint8Array) => Promise.resolve(core.activityCompleted(bytes)),
    recordActivityHeartbeat: (bytes: Uint8Array) => core.heartbeat(bytes),
  });

  const client = new Proxy(parts.client ?? {}, {
    get(target, name) {
      // The worker wraps every attempt in this.
      if (name === 'withAbortSignal') return (_: unknown, run: () => unknown) => run();
      core.clientUsed();
      return Reflect.get(target, name) as unknown;
    },
  });
  Object.defineProperty(worker, 'client', { value: client });

  // A time-out starts a thread for each call into the VM, and the hook takes a stack for each promise.
  // Together they cost more than the workflow. The engine watches for a blocked worker itself.
  parts.workflowCreator.isolateExecutionTimeoutMs = undefined;
  const { globalHandlers } = fromWorker('./workflow/vm-shared.js') as {
    globalHandlers: { stopPromiseHook(): void; promiseHookInstalled: boolean };
  };
  globalHandlers.stopPromiseHook();
  globalHandlers.promiseHookInstalled = false;
}
