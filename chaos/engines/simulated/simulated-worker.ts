import type { Traffic } from '../../core/attempt.js';
import type { CutOff } from '../../faults/contexts.js';
import type { TrialWorker } from '../../trial/engine.js';
import type { HeldResource } from '../../worker/rpc.js';
import type { WorkerProcess } from '../../worker/worker-process.js';

/** What becomes of a saga when something befalls its worker. */
export interface WorkerUser {
  readonly id: string;
  declineIfAtWork(): void;
  moveTo(process: WorkerProcess): void;
  cutOff(): void;
}

/**
 * A trial's worker. Starting a process costs as much as a hundred trials, so a kill spares one that is shared.
 * The trial goes on in a process that has never seen it, which is the same as long as none of its code was running.
 */
export class SimulatedWorker implements TrialWorker {
  readonly users = new Set<WorkerUser>();
  private readonly former: WorkerProcess[] = [];

  constructor(
    public process: WorkerProcess,
    readonly taskQueue: string,
    private readonly after: (process: WorkerProcess) => WorkerProcess,
  ) {}

  get alone(): boolean {
    return this.process.alone;
  }

  get links(): WorkerProcess['links'] {
    return this.process.links;
  }

  start(): Promise<unknown> {
    return this.process.start();
  }

  async kill(crash?: string): Promise<void> {
    const { process } = this;
    if (process.alone || crash) return process.kill(crash);
    for (const user of this.users) user.declineIfAtWork();
    this.former.push(process);
    this.process = this.after(process);
    const abandoning = [...this.users].map(({ id }) => process.abandon(id));
    for (const user of this.users) user.moveTo(this.process);
    await Promise.all(abandoning);
  }

  cutOff(): Promise<CutOff> {
    for (const user of this.users) user.cutOff();
    // It holds only for the tasks that are out.
    return Promise.resolve({ heard: () => false, heal: () => Promise.resolve() });
  }

  async heldResources(trial: string, reclaim: boolean): Promise<HeldResource[]> {
    // A process that had really died would hold nothing.
    await Promise.all(this.former.map((process) => process.heldResources(trial, true)));
    return this.process.heldResources(trial, reclaim);
  }

  health(): Promise<string[]> {
    return this.process.health();
  }

  traffic(proxy: string): Promise<Traffic> {
    return this.process.traffic(proxy);
  }

  eachLink(watcher: Parameters<WorkerProcess['eachLink']>[0]): Promise<() => void> {
    return this.process.eachLink(watcher);
  }
}
