import { CircuitState, ConsecutiveBreaker, CountBreaker } from 'cockatiel';
import type { IBreaker } from 'cockatiel';
import { requireWholeNumbers } from '../check-options.js';

export interface FailureWindowOptions {
  /** An origin's breaker opens when more than this share of its latest calls have failed. @default 0.9 */
  failureRate?: number;
  /** How many of the latest calls that is judged by. @default 30, or `minimumCalls` if that is more */
  windowCalls?: number;
  /** It does not open on fewer calls than this. @default 10, or `windowCalls` if that is less */
  minimumCalls?: number;
  /** Opens it after this many failures in a row, in place of the rate. */
  failuresToOpen?: number;
}

/** Checks the options, and returns what makes windows by them. */
export function failureWindows(options: FailureWindowOptions): () => FailureWindow {
  const { failuresToOpen } = options;
  if (failuresToOpen !== undefined) {
    requireWholeNumbers({ failuresToOpen });
    if ((options.failureRate ?? options.windowCalls ?? options.minimumCalls) !== undefined)
      throw new TypeError('failuresToOpen cannot be combined with failureRate, windowCalls or minimumCalls');
    return () => new FailureWindow(new ConsecutiveBreaker(failuresToOpen));
  }

  const { failureRate = 0.9, minimumCalls = Math.min(10, options.windowCalls ?? 10) } = options;
  const { windowCalls = Math.max(30, minimumCalls) } = options;
  requireWholeNumbers(options.windowCalls === undefined ? { minimumCalls } : { windowCalls, minimumCalls });
  if (!(failureRate > 0 && failureRate < 1)) throw new RangeError('failureRate must be above 0 and below 1');
  if (minimumCalls > windowCalls) throw new RangeError('minimumCalls must not be more than windowCalls');
  const rule = { threshold: failureRate, size: windowCalls, minimumNumberOfCalls: minimumCalls };
  return () => new FailureWindow(new CountBreaker(rule));
}

/**
 * Counts calls in the order in which they began. Failures tend to come back sooner than answers, so in the order
 * of their ends, the few that fail of many calls at once would look like an outage.
 */
export class FailureWindow {
  private readonly uncounted: { healthy?: boolean }[] = [];

  constructor(private readonly rule: IBreaker) {}

  get busy(): boolean {
    return this.uncounted.length > 0;
  }

  /** Returns the function that is told how the call went, and that says whether too many have now failed. */
  begin(): (healthy: boolean) => boolean {
    const call: { healthy?: boolean } = {};
    this.uncounted.push(call);
    return (healthy) => {
      call.healthy = healthy;
      // The last one decides: an outage may have come and gone behind one slow call.
      let tooMany = false;
      while (this.uncounted[0]?.healthy !== undefined) tooMany = this.count(this.uncounted.shift()!.healthy!);
      return tooMany;
    };
  }

  private count(healthy: boolean): boolean {
    if (!healthy) return this.rule.failure(CircuitState.Closed);
    this.rule.success(CircuitState.Closed);
    return false;
  }
}
