/** For the report, the servers' end and the masking. */
const CLOSING_MS = 9000;
const CLEAN_UP_MS = 5000;

/** Shares out `--max-time S`, so that the command ends within S seconds, plus a fifth, plus 15. Times count from the process's start. */
export class TimeBudget {
  private searchUntil: number;
  private explainUntil: number;
  private readonly allMs: number;

  constructor(seconds = Infinity) {
    this.allMs = this.searchUntil = this.explainUntil = 1000 * seconds;
  }

  /** When whatever is still under way is cut off. A longer run has more to save, so it keeps some of its fifth. */
  get endMs(): number {
    return 1.15 * this.allMs + 15_000 - CLOSING_MS;
  }

  get cleanUpUntil(): number {
    return this.endMs + CLEAN_UP_MS;
  }

  /** Gives the next suite its share of what is left. */
  beginSuite(suitesLeft: number): void {
    const now = performance.now();
    const shareMs = Math.max(0, this.allMs - now) / suitesLeft;
    this.searchUntil = now + shareMs;
    this.explainUntil = suitesLeft === 1 ? this.endMs : now + 1.15 * shareMs;
  }

  get searchLeftMs(): number {
    return Math.max(0, this.searchUntil - performance.now());
  }

  /** No further plan of the search may start. */
  get searchIsOver(): boolean {
    return performance.now() > this.searchUntil;
  }

  /** Nor may any that shrinks or repeats a finding. */
  get isOver(): boolean {
    return performance.now() > this.explainUntil;
  }
}
