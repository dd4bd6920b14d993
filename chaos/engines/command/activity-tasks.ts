import { setMaxListeners } from 'node:events';
import { isGrpcServiceError } from '@temporalio/client';
import { deferred, type Deferred } from '../../core/wait.js';
import type { Call } from './grpc-server.js';
import { fromMs, msOf, tokenOf, type ActivityTask, type Request } from './messages.js';
import type { Names } from './names.js';
import { TaskBuffer } from './task-buffer.js';
import { isNotFound, type Uplink } from './uplink.js';

/** One run of an activity's code. */
export interface Delivery {
  /** The worker's report, which has yet to reach Temporal. Nothing if the process ends first. */
  report: Deferred<Call | undefined>;
  /** From when the worker takes the attempt to be timed out. */
  overdueAt: number;
  /** Hears of the heartbeats that the worker passes on, which are not all that the activity makes. */
  onHeartbeat?(details: Request['details']): void;
}

/** A token with a field that Temporal does not know is as good as the token, and a worker tells the two apart. */
function copyOf(token: Uint8Array, copy: number): Uint8Array {
  return copy === 0 ? token : Buffer.concat([token, Buffer.from([0xc0, 0x3e, copy])]);
}

/** The activity tasks of one process. */
export class ActivityTasks {
  private readonly ended = new AbortController();
  private readonly buffers = new Map<string, TaskBuffer<ActivityTask>>();
  private readonly deliveries = new Map<string, Delivery>();

  constructor(
    private readonly uplink: Uplink,
    private readonly names: Names,
    /** Returns `false` for a task that belongs to no trial. */
    private readonly claim: (task: ActivityTask, queue: string) => boolean,
  ) {
    setMaxListeners(0, this.ended.signal);
  }

  get alive(): boolean {
    return !this.ended.signal.aborted;
  }

  poll({ method, request, signal }: Call, queue: string): Promise<ActivityTask> {
    const fetch = async (): Promise<void> => {
      const task = await this.uplink.send<ActivityTask>({ method, request, signal: this.ended.signal });
      if (!task.taskToken?.length) return;
      task.workflowNamespace = this.names.workersNamespace;
      if (!this.claim(task, queue)) this.buffer(queue).offer(() => task);
    };
    return this.buffer(queue).take(fetch, signal);
  }

  /** Hands the task to the worker. Each further run of the same attempt needs a `copy` number of its own. */
  deliver(task: ActivityTask, queue: string, copy = 0): Delivery {
    const delivery: Delivery = { report: deferred(), overdueAt: Infinity };
    if (!this.alive) return (delivery.report.resolve(undefined), delivery);
    const taskToken = copyOf(task.taskToken!, copy);
    const token = tokenOf({ taskToken });
    this.deliveries.set(token, delivery);
    void delivery.report.promise.then(() => this.deliveries.delete(token));
    this.buffer(queue).offer(() => {
      delivery.overdueAt = Date.now() + (msOf(task.startToCloseTimeout) || Infinity);
      // An SDK drops a task whose time is up, but one that a fault has held back is to run all the same.
      return { ...task, taskToken, startedTime: fromMs(Date.now()) };
    });
    return delivery;
  }

  /** A report is accepted at once, since a fault may hold it for longer than the worker would wait. */
  async report(call: Call): Promise<object> {
    const delivery = this.deliveries.get(tokenOf(call.request));
    if (!delivery) return this.uplink.send(call);
    delivery.report.resolve(call);
    return {};
  }

  async heartbeat(call: Call): Promise<object> {
    const delivery = this.deliveries.get(tokenOf(call.request));
    delivery?.onHeartbeat?.(call.request.details);
    return this.uplink.send(call).catch((error: unknown) => {
      // Either answer cancels the activity, but after the error an SDK would not say how that ended.
      if (delivery && isNotFound(error)) return { cancelRequested: true };
      throw error;
    });
  }

  /** Temporal refuses the report of an attempt that it has given up on. */
  async forward(method: string, request: Request): Promise<void> {
    const call = { method, request: { ...request, namespace: this.names.namespace } };
    await this.uplink.send({ ...call, signal: this.ended.signal }).catch((error: unknown) => {
      if (!isGrpcServiceError(error)) throw error;
    });
  }

  close(): void {
    this.ended.abort();
    for (const buffer of this.buffers.values()) buffer.close();
    for (const { report } of this.deliveries.values()) report.resolve(undefined);
  }

  private buffer(queue: string): TaskBuffer<ActivityTask> {
    if (!this.buffers.has(queue)) this.buffers.set(queue, new TaskBuffer());
    return this.buffers.get(queue)!;
  }
}
