import { setTimeout as sleep } from 'node:timers/promises';

/** While the workers answer within this, the machine has room for a further trial. */
const PROMPT_MS = 10;
/** A trial's cost is the mean over this many. It falls as code warms up. */
const RECENT_TRIALS = 16;

/**
 * Says when the machine can take a further trial. An idle machine is not enough: trials that begin with a wait would
 * all wake together, miss their calls' deadlines, and have to run again on Temporal.
 */
export class Capacity {
  /** The CPU time at the end of each recent trial. */
  private readonly cpuMs: number[] = [];
  private lastStart = -Infinity;

  /** `ping` resolves to the CPU time of the busiest process, and takes longer the busier the workers are. */
  constructor(private readonly ping: () => Promise<number>) {}

  async trialEnded(): Promise<void> {
    const cpuMs = await this.ping();
    if (this.cpuMs.push(cpuMs) > RECENT_TRIALS + 1) this.cpuMs.shift();
  }

  /** After a yes, it counts on the trial's being started. */
  async hasRoom(): Promise<boolean> {
    const since = performance.now();
    const earlyMs = this.lastStart + this.costMs - since;
    // In short steps, as a trial that ends meanwhile makes room.
    if (earlyMs > 0) return sleep(Math.min(earlyMs, PROMPT_MS), false);
    await sleep(1);
    await this.ping();
    if (performance.now() - since >= PROMPT_MS) return false;
    this.lastStart = since;
    return true;
  }

  /** A process has one thread for trials, so they cannot end more often than this. */
  private get costMs(): number {
    const { cpuMs } = this;
    return cpuMs.length < 2 ? 0 : (cpuMs.at(-1)! - cpuMs[0]!) / (cpuMs.length - 1);
  }
}
