import { toolError, toolFailureOf } from '../../workflows/agent/tool-failure.js';
import { requireWholeNumbers } from '../check-options.js';
import { boundedFetch } from './bounded-fetch.js';
import { Breakers } from './breakers.js';
import type { BreakerOptions, Report } from './breakers.js';
import { CallError, rootOf } from './call-error.js';
import type { Facts } from './call-error.js';
import { masked } from './headers.js';
import { countCall } from './metrics.js';
import { Slots } from './slots.js';

const LONGEST_DETAIL = 500;

export interface GatewayOptions extends BreakerOptions {
  /** Calls under way to one origin. @default 64 */
  concurrency?: number;
  /** Gives each name that it returns, such as the current tenant's, breakers of its own. */
  partition?: () => string;
}

export interface Limits {
  deadlineMs: number;
  maxBytes: number;
  /** Who calls, such as an agent. */
  caller?: string;
  /** What the call sends that no error may repeat. */
  credentials: string[];
}

/** One attempt's requests, made with this `fetch`, and the reading of their replies. */
export type Exchange<T> = (bounded: typeof fetch, signal: AbortSignal) => Promise<T>;

/** What each call goes through: a slot, a breaker, one deadline and a byte cap. It never retries. */
export class Gateway {
  readonly breakers: Breakers;
  private readonly slots: Slots;

  constructor(private readonly options: GatewayOptions) {
    const { concurrency = 64 } = options;
    requireWholeNumbers({ concurrency });
    this.breakers = new Breakers(options);
    this.slots = new Slots(concurrency);
  }

  async attempt<T>({ origin }: URL, limits: Limits, exchange: Exchange<T>): Promise<T> {
    const partition = this.options.partition?.();
    try {
      const result = await this.slots.use(origin, limits.caller, limits.deadlineMs, () =>
        send(limits, exchange, () => this.breakers.admit(origin, partition)),
      );
      countCall(origin);
      return result;
    } catch (error) {
      countCall(origin, toolFailureOf(error)?.error);
      throw error;
    }
  }
}

async function send<T>(limits: Limits, exchange: Exchange<T>, admit: () => Report): Promise<T> {
  const signal = AbortSignal.timeout(limits.deadlineMs);
  const report = admit();
  let healthy = true;
  try {
    return await exchange(boundedFetch(signal, limits.maxBytes), signal);
  } catch (thrown) {
    const root = rootOf(thrown);
    // What is not ours came of reading the reply.
    const { facts, message } =
      root instanceof CallError
        ? root
        : new CallError({ error: signal.aborted ? 'timeout' : 'malformed' }, String(root));
    healthy = !showsSickService(facts);
    const safe = (text: string): string => masked(text, limits.credentials);
    throw toolError(
      { ...facts, ...(facts.reason && { reason: safe(facts.reason) }) },
      safe(message).slice(0, LONGEST_DETAIL),
    );
  } finally {
    report(healthy);
  }
}

/** Any other failure is about one request, caller or tool, and must not stop the calls of the rest. */
function showsSickService({ error, status = 500 }: Facts): boolean {
  return error === 'timeout' || error === 'unreachable' || (error === 'unavailable' && status >= 500);
}
