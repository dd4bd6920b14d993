import { setTimeout as sleep } from 'node:timers/promises';
import { sameOccurrence } from '../../core/plan.js';
import { LINGER_MS } from './call-state.js';
import type { Suspect } from './suspect.js';

/** A request that has not reached its service by now is being held by a fault. */
const HELD_MS = 100;
/** A request may be waiting for the next, so none keeps its turn for longer. */
const TURN_MS = 4 * LINGER_MS;

/** Once a web server's write could have been any of several requests', requests take turns. */
export class Turns {
  /** `branches`: only those of one trial do. */
  private apart?: 'branches' | 'trials';
  /** The last in each line. */
  private readonly lines = new Map<string, Promise<void>>();

  keepApart(suspects: Suspect[]): void {
    if (new Set(suspects.map(({ trial }) => trial)).size > 1) this.apart = 'trials';
    this.apart ??= 'branches';
  }

  /** Runs `enter` when none of `others` is in the way. */
  async take(suspect: Suspect, others: Iterable<Suspect>, enter: () => Promise<void>): Promise<void> {
    if (!this.apart) return enter();
    const line = this.apart === 'trials' ? '' : suspect.trial;
    const before = this.lines.get(line);
    const entered = (async () => {
      await before;
      while ([...others].some((other) => this.isInTheWay(other, suspect))) await sleep(2);
      await enter();
    })();
    this.lines.set(line, entered);
    await entered;
    if (this.lines.get(line) === entered) this.lines.delete(line);
  }

  private isInTheWay(other: Suspect, { trial, at }: Suspect): boolean {
    if (other.connection || (other.trial !== trial && this.apart !== 'trials')) return false;
    if (other.trial === trial && at && other.at && sameOccurrence(at, other.at)) return false;
    const limitMs = { held: HELD_MS, open: TURN_MS, over: 0 }[other.state()];
    return performance.now() - other.startedAt < limitMs;
  }
}
