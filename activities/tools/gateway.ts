import { toolError, toolFailureOf } from '../../workflows/agent/tool-failure.js';
import { requireWholeNumbers } from '../check-options.js';
import { boundedFetch } from './bounded-fetch.js';
import { Breakers } from './breakers.js';
import { Slots } from './slots.js';

export interface GatewayOptions {
  /** Calls under way to one origin. @default 64 */
  concurrency?: number;
  /** Failures in a row after which an origin's breaker opens. @default 5 */
  failuresToOpen?: number;
  /** How long it stays open before the first probe. @default 5000 */
  coolDownMs?: number;
  /** Gives each name that it returns, such as the current tenant's, breakers of its own. */
  partition?: () => string;
}

export interface Limits {
  deadlineMs: number;
  maxBytes: number;
  /** Who calls, such as an agent. */
  caller?: string;
}

/** One attempt's requests, made with this `fetch`, and the reading of their replies. */
export type Exchange<T> = (bounded: typeof fetch, signal: AbortSignal) => Promise<T>;

/** What each call goes through: a slot, a breaker, one deadline and a byte cap. It never retries. */
export class Gateway {
  readonly breakers: Breakers;
  private readonly slots: Slots;

  constructor(private readonly options: GatewayOptions) {
    const { concurrency = 64, failuresToOpen = 5, coolDownMs = 5000 } = options;
    requireWholeNumbers({ concurrency, failuresToOpen, coolDownMs });
    this.breakers = new Breakers(failuresToOpen, coolDownMs);
    this.slots = new Slots(concurrency);
  }

  attempt<T>({ origin }: URL, limits: Limits, exchange: Exchange<T>): Promise<T> {
    const circuit = [origin, this.options.partition?.()].filter(Boolean).join(' ');
    return this.slots.use(origin, limits.caller, limits.deadlineMs, async () => {
      const report = this.breakers.admit(circuit);
      const signal = AbortSignal.timeout(limits.deadlineMs);
      try {
        const result = await exchange(boundedFetch(signal, limits.maxBytes), signal);
        report(true);
        return result;
      } catch (thrown) {
        // Clients wrap our errors in theirs. What is not ours came of reading the reply.
        const known = toolFailureOf(thrown);
        const detail = String(rootOf(thrown)).slice(0, 300);
        const error = known
          ? rootOf(thrown)
          : toolError({ error: signal.aborted ? 'timeout' : 'malformed' }, detail);
        // A final answer shows a service that works.
        report(known?.error === 'refused' || known?.error === 'too-large');
        throw error;
      }
    });
  }
}

function rootOf(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootOf(error.cause) : error;
}
