import pLimit from 'p-limit';
import type { LimitFunction } from 'p-limit';
import { toolError } from '../../workflows/agent/tool-failure.js';

/** Bounds the calls under way to each service. A named caller gets half at most, so it cannot starve the rest. */
export class Slots {
  private readonly limits = new Map<string, LimitFunction>();

  constructor(private readonly concurrency: number) {}

  /** Rejects if no slot is free within `waitMs`. */
  use<T>(service: string, caller: string | undefined, waitMs: number, work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      let late = false;
      const timer = setTimeout(() => ((late = true), reject(toolError({ error: 'busy' }))), waitMs);
      const share = (): Promise<void> =>
        this.limit(
          service,
          this.concurrency,
        )(async () => {
          clearTimeout(timer);
          if (!late) await work().then(resolve, reject);
        });
      void (caller ? this.limit(`${service} ${caller}`, Math.ceil(this.concurrency / 2))(share) : share());
    });
  }

  private limit(name: string, size: number): LimitFunction {
    return this.limits.get(name) ?? this.limits.set(name, pLimit(size)).get(name)!;
  }
}
