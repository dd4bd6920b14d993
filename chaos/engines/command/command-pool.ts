import { randomBytes } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { explain } from '../../core/errors.js';
import type { Copy, FreshData } from '../../trial/stores/fresh-data.js';
import { CommandWorker, type CommandOptions } from './command-worker.js';
import { watchRoom } from './machine-room.js';

/** A copy mostly waits, so even a small machine has room for several. */
const USUAL_PROCESSES = Math.max(4, availableParallelism());

interface Waiter {
  alone: boolean;
  lend(worker: CommandWorker): void;
}

/** For a suite whose trials may each need stores of their own. */
export interface OwnStores {
  data: FreshData;
  /** What leads a worker to the stores of that world. */
  optionsFor(world: Copy['world']): Partial<CommandOptions>;
}

/** The copies of the suite's command. Trials share the first, and any of them can be lent to a single trial. */
export class CommandPool {
  readonly first: CommandWorker;
  /** With the number of trials that each has. */
  private readonly workers = new Map<CommandWorker, number>();
  private readonly waiters: Waiter[] = [];
  private readonly name = `saga-chaos-${randomBytes(4).toString('hex')}`;
  private readonly hasRoom = watchRoom();
  private most: number;
  /** How far `most` may grow while trials wait for a copy on an idle machine. */
  private limit: number;
  private created = 0;
  /** How many further workers wait for their stores. */
  private coming = 0;

  /** `firstPrefix` is for the first copy's queues, if they are not to get a new one. */
  constructor(
    private readonly options: CommandOptions,
    mostAlone: number,
    firstPrefix?: string,
    private readonly ownStores?: OwnStores,
  ) {
    const { temporalPort, processes } = options.command;
    const given = temporalPort && !options.confined ? 1 : processes;
    this.limit = given ?? mostAlone + 1;
    this.most = given ?? Math.min(USUAL_PROCESSES, this.limit);
    this.first = this.create(firstPrefix);
  }

  async use<T>(alone: boolean, work: (worker: CommandWorker) => Promise<T>): Promise<T> {
    for (;;) {
      const worker = await new Promise<CommandWorker>((lend) => {
        this.waiters.push({ alone, lend });
        this.lendAll();
      });
      try {
        if (await this.started(worker)) return await work(worker);
      } finally {
        if (this.workers.has(worker)) this.workers.set(worker, this.workers.get(worker)! - 1);
        worker.alone = false;
        this.lendAll();
      }
    }
  }

  /** An application that binds a fixed port, say, runs only once. The search then does with fewer copies. */
  private async started(worker: CommandWorker): Promise<boolean> {
    try {
      await worker.start();
      return true;
    } catch (error) {
      if (worker === this.first || worker.hasStarted) throw error;
      this.workers.delete(worker);
      this.limit = this.most = this.workers.size;
      const [reason] = explain(error).split(' From ');
      this.options.note(`A further copy of the worker did not start, so fewer trials ran at once. ${reason}`);
      return false;
    }
  }

  private lendAll(): void {
    for (const waiter of [...this.waiters]) {
      const worker = waiter.alone ? this.idle() : this.first.alone ? undefined : this.first;
      // With one copy, later trials must not keep a trial that needs it alone from ever having it.
      if (!worker && this.most === 1) return;
      if (!worker) continue;
      this.waiters.splice(this.waiters.indexOf(waiter), 1);
      this.workers.set(worker, this.workers.get(worker)! + 1);
      worker.alone = waiter.alone;
      waiter.lend(worker);
    }
  }

  private idle(): CommandWorker | undefined {
    const [idle] = [...this.workers].findLast(([, trials]) => trials === 0) ?? [];
    if (idle) return idle;
    if (this.workers.size + this.coming >= this.most) {
      if (this.most >= this.limit || !this.hasRoom()) return undefined;
      this.most++;
    }
    if (!this.ownStores?.data.onCopies) return this.create();
    if (this.coming < this.waiters.length) this.createOnCopy(this.ownStores).catch(this.options.host.fail);
  }

  private async createOnCopy(stores: OwnStores): Promise<void> {
    this.coming++;
    await stores.data.withCopy((world) => this.create(undefined, stores.optionsFor(world)));
    this.coming--;
    this.lendAll();
  }

  private create(prefix?: string, own?: Partial<CommandOptions>): CommandWorker {
    const name = `${this.name}-${this.created++}`;
    const worker = new CommandWorker(
      { ...this.options, ...own },
      name,
      prefix ?? `${name}/`,
      this.created === 1,
    );
    this.workers.set(worker, 0);
    return worker;
  }
}
