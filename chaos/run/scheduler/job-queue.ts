import type { Job } from './batch-workflow.js';

/** Starting a worker costs as much as several trials, so a few jobs start few. */
export const JOBS_PER_WORKER = 4;
/** Jobs that have to run by themselves are saved up while this many others start, since the machine has to empty first. */
const BETWEEN_EXCLUSIVES = 500;
/** A job that is drawn early cannot gain from what the search learns meanwhile. */
const WAITING_PER_WORKER = 8;

export interface Concurrency {
  /** Trials at once on the shared worker. */
  shared: number;
  /** Trials at once on workers of their own. Absent if those count as any other. */
  alone?: number;
  /** How many further event paths there are for that many exclusive jobs. */
  paths?: (waiting: number) => number;
}

/** Runs a job. Resolves to `false` once no further one is to start. */
export type Handle = (job: Job) => Promise<boolean>;

/** Says which job may start, and draws it from the search only then. */
export class JobQueue {
  readonly running = new Set<Job>();
  private readonly waitingAlone: Job[] = [];
  private readonly exclusive: Job[] = [];
  private isExclusiveTurn = false;
  private drawn = 0;
  private drawnAlone = 0;
  private going = true;

  constructor(
    private readonly draw: () => Job | undefined,
    private readonly concurrency: Concurrency,
    private readonly handle: Handle,
  ) {}

  /** A job that the caller is to `run`. With none, one may come when another has ended. */
  take(): Job | undefined {
    const job = this.going ? (this.chooseElsewhere() ?? this.choose() ?? this.chooseElsewhere()) : undefined;
    if (job) this.running.add(job);
    return job;
  }

  async run(job: Job): Promise<void> {
    if (!(await this.handle(job))) this.going = false;
    this.running.delete(job);
  }

  private chooseElsewhere(): Job | undefined {
    const busy = [...this.running].filter(({ elsewhere }) => elsewhere).length;
    if (this.exclusive.length === 0 || busy >= (this.concurrency.paths?.(this.exclusive.length) ?? 0))
      return undefined;
    this.isExclusiveTurn &&= this.exclusive.length > 1;
    return { ...this.exclusive.shift()!, elsewhere: true };
  }

  private choose(): Job | undefined {
    const { shared, alone } = this.concurrency;
    const running = [...this.running].filter(({ elsewhere }) => !elsewhere);
    if (shared === 1) return running.length > 0 ? undefined : this.draw();
    if (running.some(({ exclusive }) => exclusive)) return undefined;
    if (this.isExclusiveTurn) {
      if (running.length > 0) return undefined;
      this.isExclusiveTurn = this.exclusive.length > 1;
      return this.exclusive.shift();
    }

    const runningAlone = alone === undefined ? 0 : running.filter((job) => job.alone).length;
    for (;;) {
      const workers = Math.min(alone ?? 0, Math.ceil(this.drawnAlone / JOBS_PER_WORKER));
      if (this.waitingAlone.length > 0 && runningAlone < workers) return this.waitingAlone.shift();
      const isFull = this.waitingAlone.length >= (alone ?? 1) * WAITING_PER_WORKER;
      const job = isFull || running.length - runningAlone >= shared ? undefined : this.draw();
      if (!job) break;
      if (++this.drawn % BETWEEN_EXCLUSIVES === 0) this.isExclusiveTurn = this.exclusive.length > 0;
      if (job.exclusive) this.exclusive.push(job);
      else if (!job.alone || alone === undefined) return job;
      else {
        this.waitingAlone.push(job);
        this.drawnAlone++;
      }
    }
    this.isExclusiveTurn ||= running.length === 0 && this.exclusive.length > 0;
    return this.isExclusiveTurn ? this.choose() : undefined;
  }
}
