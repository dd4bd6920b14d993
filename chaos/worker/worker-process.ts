import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createBirpc, type BirpcReturn } from 'birpc';
import type { Traffic } from '../core/attempt.js';
import { UsageError } from '../core/errors.js';
import { LOAD_MS } from '../core/host.js';
import { inTime } from '../core/wait.js';
import { addressOf, type Address } from '../network/address.js';
import type { Link } from '../network/link.js';
import type { Network } from '../network/network.js';
import { fromLog } from '../servers/log-tail.js';
import { batched, forkChild, howItEnded } from './fork-child.js';
import type { HarnessSide, HeldResource, SimulatedTask, WorkerSetup, WorkerSide } from './rpc.js';

export type Listener = Omit<HarnessSide, 'openLink' | 'closeLink'> & {
  /** The process is gone. `crash` says how, unless the harness killed it. */
  exited(crash?: string): void;
};

export interface WorkerProcessOptions {
  setup: WorkerSetup;
  network: Network;
  logFile: string;
  /** It runs one trial at a time, and reaches Temporal through a link that can be cut. */
  alone: boolean;
  listener: (worker: WorkerProcess) => Listener;
  fail: (error: unknown) => void;
}

type LinkWatcher = (link: Link, proxy?: string) => Promise<void>;

interface Life {
  child: ChildProcess;
  rpc: BirpcReturn<WorkerSide, HarnessSide>;
  activities: string[];
  killed?: { crash?: string };
}

/** The harness's handle on one task queue's worker, across that worker's deaths. */
export class WorkerProcess {
  /** The links of its open connections to Postgres and to declared proxies. */
  readonly links = new Map<number, { link: Link; proxy?: string }>();

  private engineLink?: Link;
  private readonly watchers = new Set<LinkWatcher>();
  private life?: Promise<Life>;
  private child?: ChildProcess;
  private opened = 0;
  private stopped = false;

  constructor(private readonly options: WorkerProcessOptions) {}

  get alone(): boolean {
    return this.options.alone;
  }

  get taskQueue(): string {
    return this.options.setup.taskQueue;
  }

  /** Starts a process unless one is running. Returns the names of its activities. */
  async start(): Promise<string[]> {
    return (await (this.life ??= this.spawn())).activities;
  }

  /** SIGKILL. Resolves when the process is gone. With a `crash`, its other trials hear of it as one. */
  async kill(crash?: string): Promise<void> {
    const life = await this.life;
    if (!life) return;
    life.killed = { crash };
    const exited = once(life.child, 'exit');
    if (life.child.kill('SIGKILL')) await exited;
  }

  /** Cuts it off from Temporal. `heard`: whether anything has got through since. */
  async cutOff(): Promise<{ heard(): boolean; heal(): Promise<void> }> {
    const link = this.engineLink!;
    const heal = await link.addToxic('upstream', { type: 'reset_peer', attributes: { timeout: 0 } });
    // The toxic spares idle connections, and Temporal would hand the retry to their polls.
    link.tap.hangUp();
    const received = link.tap.trace.received.bytes;
    return { heal, heard: () => link.tap.trace.received.bytes > received };
  }

  /** Gives it a task of the simulator's. One that meets the process's end is lost, as it would be. */
  send(kind: SimulatedTask, bytes: Uint8Array): void {
    (this.life ??= this.spawn()).then(({ rpc }) => rpc.task.asEvent(kind, bytes)).catch(() => {});
  }

  async abandon(trial: string): Promise<void> {
    await (await this.life)?.rpc.abandon(trial).catch(() => {});
  }

  async skipWait(...request: Parameters<WorkerSide['skipWait']>): Promise<number | undefined> {
    return (await this.life)?.rpc.skipWait(...request).catch(() => undefined);
  }

  stop(): void {
    this.stopped = true;
    this.child?.kill('SIGKILL');
  }

  async heldResources(trial: string, reclaim: boolean): Promise<HeldResource[]> {
    return (await (await this.life)?.rpc.heldResources(trial, reclaim).catch(() => [])) ?? [];
  }

  /** Answered on its event loop, as a health check would be. Gives the states of the breakers that are not closed. */
  async health(): Promise<string[]> {
    return (await (await this.life)?.rpc.health().catch(() => [])) ?? [];
  }

  async cpuMs(): Promise<number> {
    return (await (await this.life?.catch(() => undefined))?.rpc.cpuMs().catch(() => 0)) ?? 0;
  }

  async traffic(proxy: string): Promise<Traffic> {
    return (
      (await (await this.life)?.rpc.traffic().catch(() => undefined))?.[proxy] ?? { sent: 0, received: 0 }
    );
  }

  /** Runs `watcher` on its links, and on each new one before that is dialled, until the result is called. */
  async eachLink(watcher: LinkWatcher): Promise<() => void> {
    this.watchers.add(watcher);
    await Promise.all([...this.links.values()].map(({ link, proxy }) => watcher(link, proxy)));
    return () => this.watchers.delete(watcher);
  }

  private async spawn(): Promise<Life> {
    const { setup, network, logFile, fail } = this.options;
    let { address } = setup.temporal;
    if (this.alone && !setup.simulatedAs) {
      this.engineLink ??= await network.openLink(addressOf(address));
      address = `${this.engineLink.address.host}:${this.engineLink.address.port}`;
    }
    if (this.stopped) throw new Error('The run is over');

    // A worker that is soon killed gains nothing from the optimising compiler, nor from room for much garbage.
    const flags = this.alone
      ? ['--max-semi-space-size=2', '--no-opt']
      : [`--max-semi-space-size=${setup.simulatedAs ? 32 : 16}`];
    const { child, channel } = forkChild(new URL('main.js', import.meta.url), logFile, setup.env, flags);
    this.child = child;

    const listener = this.options.listener(this);
    const rpc = createBirpc<WorkerSide, HarnessSide>(
      {
        ...listener,
        openLink: (target, proxy) => this.openLink(child, target, proxy),
        closeLink: (id) => this.closeLink(id),
      },
      {
        ...batched(channel),
        // A failure of the harness must not reach the activity, where it would pass for one of the saga's.
        onFunctionError: (error) => (fail(error), true),
      },
    );
    const life: Life = { child, rpc, activities: [] };
    child.on('exit', (code, signal) => {
      const how = `the worker process ${howItEnded(code, signal)}`;
      this.life = undefined;
      rpc.$close(new Error(`${how}. ${fromLog(logFile)}`));
      for (const id of this.links.keys()) this.closeLink(id).catch(fail);
      if (!this.stopped) listener.exited(life.killed ? life.killed.crash : how);
    });

    const starting = rpc.start({ ...setup, alone: this.alone, temporal: { ...setup.temporal, address } });
    life.activities = await inTime(LOAD_MS, 'loading its activities', starting).catch((cause: unknown) => {
      throw new UsageError("The suite's worker did not start", { cause });
    });
    return life;
  }

  private async openLink(
    owner: ChildProcess,
    target: Address,
    proxy?: string,
  ): Promise<{ id: number; address: Address }> {
    const link = await this.options.network.openLink(target);
    const id = ++this.opened;
    this.links.set(id, { link, proxy });
    if (owner.connected) await Promise.all([...this.watchers].map((watcher) => watcher(link, proxy)));
    else await this.closeLink(id);
    return { id, address: link.address };
  }

  private async closeLink(id: number): Promise<void> {
    const link = this.links.get(id)?.link;
    this.links.delete(id);
    await link?.close();
  }
}
