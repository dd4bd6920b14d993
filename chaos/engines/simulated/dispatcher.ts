import type { SimulatedReport } from '../../worker/rpc.js';
import { proto } from '../../worker/sdk-internals.js';
import type { WorkerProcess } from '../../worker/worker-process.js';
import type { Activation, ActivityTask, Completion } from './messages.js';
import type { AttemptListener } from './trial-server.js';

const { workflow_activation, workflow_completion, activity_task, ActivityTaskCompletion, ActivityHeartbeat } =
  proto.coresdk;

/** With the size of the activation and its completion together. */
/** `sizes`: of the completion and of its activation. */
type Hear = (completion: Completion, sizes: number[]) => void;

const textOf = (token: Uint8Array): string => Buffer.from(token).toString();

/** Sends one worker process its tasks, and hands each report to whoever awaits it. */
export class Dispatcher {
  /** By run id, in the order sent. */
  private readonly activations = new Map<string, Hear[]>();
  private readonly attempts = new Map<string, AttemptListener>();
  private started = 0;

  constructor(private readonly worker: WorkerProcess) {}

  activate(activation: Activation, hear: Hear): void {
    const bytes = workflow_activation.WorkflowActivation.encode(activation).finish();
    const waiting = this.activations.get(activation.runId!) ?? [];
    waiting.push((completion, sizes) => hear(completion, [...sizes, bytes.length]));
    this.activations.set(activation.runId!, waiting);
    this.worker.send('activation', bytes);
  }

  /** Returns a way to cancel the attempt, and one to stop listening to it. */
  startAttempt(
    start: ActivityTask['start'],
    listener: AttemptListener,
  ): { cancel: (cancel: ActivityTask['cancel']) => void; forget: () => void } {
    const token = String(++this.started);
    const send = (task: ActivityTask): void =>
      this.worker.send(
        'activity',
        activity_task.ActivityTask.encode({ ...task, taskToken: Buffer.from(token) }).finish(),
      );
    this.attempts.set(token, listener);
    send({ start });
    return {
      cancel: (cancel) => void (this.attempts.has(token) && send({ cancel })),
      forget: () => void this.attempts.delete(token),
    };
  }

  report(kind: SimulatedReport, bytes: Uint8Array): void {
    if (kind === 'activation') {
      const completion = workflow_completion.WorkflowActivationCompletion.decodeDelimited(bytes);
      const waiting = this.activations.get(completion.runId);
      const hear = waiting?.shift();
      if (waiting?.length === 0) this.activations.delete(completion.runId);
      hear?.(completion, [bytes.length]);
    } else if (kind === 'activity') {
      const { taskToken, result } = ActivityTaskCompletion.decodeDelimited(bytes);
      const listener = this.attempts.get(textOf(taskToken));
      this.attempts.delete(textOf(taskToken));
      listener?.completed(result!);
    } else {
      const { taskToken, details } = ActivityHeartbeat.decodeDelimited(bytes);
      this.attempts.get(textOf(taskToken))?.heartbeat(details);
    }
  }

  /** Its process has ended, and the next knows nothing of what was sent. */
  clear(): void {
    this.activations.clear();
    this.attempts.clear();
  }
}
