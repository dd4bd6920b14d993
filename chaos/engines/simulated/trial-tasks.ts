import type { Dispatcher } from './dispatcher.js';
import type { Activation, ActivityTask, Completion } from './messages.js';
import type { AttemptListener, Tasks } from './trial-server.js';

/** One trial's tasks in whichever process is its worker. */
export class TrialTasks implements Tasks {
  /** The activations that are out, each with the time that it left. */
  private readonly awaited = new Map<(completion?: Completion) => void, number>();
  /** The runs that the worker has in memory. */
  private readonly cached = new Set<string>();
  private readonly attempts: (() => void)[] = [];
  private closed = false;

  constructor(
    private dispatcher: Dispatcher,
    private readonly grew: (runId: string, bytes: number) => void,
  ) {}

  /** How long the oldest activation has been out. */
  get waitedMs(): number {
    return performance.now() - ([...this.awaited.values()][0] ?? Infinity);
  }

  activate(activation: Activation): Promise<Completion | undefined> {
    if (this.closed) return new Promise(() => {});
    const { runId, isReplaying, jobs } = activation;
    this.cached.add(runId!);
    return new Promise((resolve) => {
      this.awaited.set(resolve, performance.now());
      this.dispatcher.activate(activation, (completion, sizes) => {
        if (!isReplaying && !jobs![0]!.queryWorkflow) for (const bytes of sizes) this.grew(runId!, bytes);
        if (this.awaited.delete(resolve)) resolve(completion);
      });
    });
  }

  evict(runId: string): Promise<unknown> {
    if (!this.cached.has(runId)) return Promise.resolve();
    const evicting = this.activate({ runId, jobs: [{ removeFromCache: {} }] });
    this.cached.delete(runId);
    return evicting;
  }

  startAttempt(
    start: ActivityTask['start'],
    listener: AttemptListener,
  ): (cancel: ActivityTask['cancel']) => void {
    if (this.closed) return () => {};
    const { cancel, forget } = this.dispatcher.startAttempt(start, listener);
    this.attempts.push(forget);
    return cancel;
  }

  /** Nothing more is heard of what is out. Later tasks go to `next`. */
  loseWorker(next: Dispatcher): void {
    // A process that lives on has to let go of its workflows.
    for (const runId of next === this.dispatcher ? [] : this.cached) void this.evict(runId);
    this.cached.clear();
    for (const forget of this.attempts.splice(0)) forget();
    for (const resolve of this.awaited.keys()) resolve();
    this.awaited.clear();
    this.dispatcher = next;
  }

  close(): void {
    for (const runId of this.cached) void this.evict(runId);
    for (const forget of this.attempts.splice(0)) forget();
    this.awaited.clear();
    this.closed = true;
  }
}
