/** What a whole chain of agents and events may still spend. A key that is absent has no limit of its own. */
export interface Budget {
  /** Each event and each run of an agent takes one. A chain of events has 32 by default. */
  hops?: number;
  tokens?: number;
  /** Attempts at calling a model or a tool. */
  calls?: number;
  /** An RFC 3339 time. */
  deadline?: string;
}

export type Spending = Partial<Record<'hops' | 'tokens' | 'calls', number>>;

const COUNTED = ['hops', 'tokens', 'calls'] as const;

/** A budget being spent. What is taken from it is taken from its parent too. */
export class Allowance {
  readonly spent = { hops: 0, tokens: 0, calls: 0 };
  /** The calls under way on the whole chain, each of which may give some of its price back. */
  readonly underWay: { calls: number };

  constructor(
    private readonly budget: Budget = {},
    readonly parent?: Allowance,
  ) {
    this.underWay = parent?.underWay ?? { calls: 0 };
    for (const what of COUNTED) {
      if (!Number.isInteger(budget[what] ?? 0) || (budget[what] ?? 0) < 0)
        throw new TypeError(`A budget's ${what} must be a whole number from 0`);
    }
    if (Number.isNaN(this.left('ms'))) throw new TypeError("A budget's deadline must be an RFC 3339 time");
  }

  left(what: keyof Spending | 'ms'): number {
    const { deadline } = this.budget;
    const ms = deadline === undefined ? Infinity : Date.parse(deadline) - Date.now();
    const own = what === 'ms' ? ms : (this.budget[what] ?? Infinity) - this.spent[what];
    return Math.max(0, Math.min(own, this.parent?.left(what) ?? Infinity));
  }

  /** A negative amount gives back what was set aside and not used. */
  take(spending: Spending): void {
    for (const what of COUNTED) this.spent[what] += spending[what] ?? 0;
    this.parent?.take(spending);
  }

  /** What there is to pass on. */
  rest(): Budget {
    const rest = { ...this.budget };
    for (const what of COUNTED) if (rest[what] !== undefined) rest[what] = this.left(what);
    return rest;
  }
}
