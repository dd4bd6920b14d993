import { explain } from '../../core/errors.js';
import { plural } from '../../core/printable.js';
import type { EndedTrial } from '../../store/run-folder.js';
import type { Job } from '../scheduler/batch-workflow.js';
import type { PathSide } from './path-process.js';

/**
 * A path starts as slowly as the suite did, and then runs its clean trials. So one is added only for this much waiting.
 * The suite's start may have had a download in it, hence the upper limit.
 */
const WORTH = { starts: 8, leastMs: 30_000, mostMs: 90_000 };
const MOST = 3;
/** A path may have a broker of its own. */
const BYTES_FOR_EACH = 2 * 2 ** 30;

type Path = Pick<PathSide, 'tryPlan'>;

/** Event paths beside the run's own, for the trials that need one to themselves. They start once such trials prove slow. */
export class FurtherPaths {
  private readonly idle: Promise<Path>[] = [];
  private readonly timed = { trials: 0, ms: 0 };
  private started = 0;
  private up = 0;
  private failed = 0;
  private ran = 0;
  private failure?: string;

  constructor(
    private readonly start: (number: number) => Promise<Path>,
    private readonly startMs = 0,
    private readonly freeBytes = (): number => process.availableMemory(),
  ) {}

  /** For the summary. */
  get notes(): string[] {
    return [
      ...(this.ran > 0 ? [`${plural(this.ran, 'trial')} ran on further copies of the event path.`] : []),
      ...(this.failure ? [`A further copy of the event path could not be used: ${this.failure}`] : []),
    ];
  }

  /** Hears how long such a trial took on the run's own path. */
  took(ms: number): void {
    this.timed.trials++;
    this.timed.ms += ms;
  }

  /** How many are up or starting. It starts more if `waiting` such trials would take long. */
  readonly count = (waiting: number): number => {
    const { trials, ms } = this.timed;
    const worthMs = Math.min(Math.max(WORTH.leastMs, WORTH.starts * this.startMs), WORTH.mostMs);
    const wanted = Math.min(MOST, waiting, trials && Math.floor((waiting * ms) / trials / worthMs));
    const fits = (): boolean => this.freeBytes() > (this.started - this.up + 1) * BYTES_FOR_EACH;
    while (!this.failure && this.started < wanted && fits()) {
      const path = this.start(++this.started);
      // Its first trial hears of a failure.
      path.then(() => this.up++).catch(() => {});
      this.idle.push(path);
    }
    return this.started - this.failed;
  };

  /** Resolves to nothing if its path has failed. That one is then used no more. */
  async tryPlan(job: Job): Promise<EndedTrial | undefined> {
    const path = this.idle.pop();
    if (!path) return undefined;
    try {
      const ended = await (await path).tryPlan(job);
      this.idle.push(path);
      this.ran++;
      return ended;
    } catch (error) {
      this.failed++;
      this.failure ??= explain(error);
    }
  }
}
