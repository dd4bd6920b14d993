import { createHash } from 'node:crypto';
import type { LoadFault, Period } from '../../core/experiment.js';
import { pointId, type Fault, type Point } from '../../core/plan.js';
import { matchesAny } from '../../core/wildcard.js';
import { LOAD_KINDS } from '../../faults/load-kinds.js';

function describe({ kind, mode, ms, share = 1, on }: LoadFault): string {
  const what = [kind, mode, ms && `of ${ms.toLocaleString('en')} ms`].filter(Boolean).join(' ');
  return `${what} on ${Number((100 * share).toFixed(2))}% of the calls of ${[on].flat().join(', ')}`;
}

/** Decides which calls an experiment's faults hit. */
export class BackgroundFaults {
  readonly periods: Period[];
  private readonly drawn = new WeakMap<Fault, Period>();

  constructor(
    private readonly faults: LoadFault[],
    private readonly seed: number,
  ) {
    this.periods = faults.map((fault) => ({ fault: describe(fault), fired: 0 }));
  }

  /** The first fault that is drawn for this call of this saga. */
  draw(saga: number, at: Point, nowMs: number): Fault | undefined {
    const [first] = this.faults.flatMap((fault, index) => {
      if (!matchesAny(fault.on, at.activity)) return [];
      const { kind, mode, side = 'reply', ms, share = 1, afterMs = 0, forMs } = fault;
      const period = this.periods[index]!;
      period.fromMs ??= nowMs + afterMs;
      period.toMs = forMs && period.fromMs + forMs;
      // A hash, not a generator, so that the order in which calls arrive changes no draw.
      const hash = createHash('sha256')
        .update([this.seed, index, saga, pointId(at)].join())
        .digest();
      if (
        nowMs < period.fromMs ||
        nowMs >= (period.toMs ?? Infinity) ||
        hash.readUInt32BE() >= share * 2 ** 32
      )
        return [];
      const form = LOAD_KINDS.get(kind)!.find(
        (each) => (each.side ?? side) === side && each.mode === (mode ?? each.mode),
      );
      const drawn = { kind, at, ...form, ms };
      this.drawn.set(drawn, period);
      return drawn;
    });
    return first;
  }

  /** Counts a fault that `draw` gave, and whose symptom was seen. */
  fired(fault: Fault): void {
    this.drawn.get(fault)!.fired++;
  }
}
