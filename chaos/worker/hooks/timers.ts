// Keeps each attempt's own timers, so that the simulator need not wait out the deadline of a call that it has cut off.
import { currentAttempt, runningAttempts, type Attempt } from '../attempt.js';
import type { AttemptRef } from '../rpc.js';

interface OwnTimer {
  /** On the attempt's clock, which is ahead by what has been skipped. */
  dueMs: number;
  timeout: NodeJS.Timeout & { _destroyed?: boolean };
  fire(this: void): void;
  isDeadline?: boolean;
}

const realTimeout = globalThis.setTimeout;
const clocks = new WeakMap<Attempt, { skippedMs: number; timers: OwnTimer[] }>();

function keep(ms: number, timer: Omit<OwnTimer, 'dueMs'>): void {
  const attempt = currentAttempt.getStore();
  if (!attempt || attempt.ended) return;
  const clock = clocks.get(attempt) ?? { skippedMs: 0, timers: [] };
  clocks.set(attempt, clock);
  clock.timers.push({ ...timer, dueMs: performance.now() + clock.skippedMs + ms });
}

export function hookTimers(): void {
  globalThis.setTimeout = new Proxy(realTimeout, {
    apply(_, __, [callback, ms, ...args]: [(...args: unknown[]) => void, number | undefined, ...unknown[]]) {
      const timeout = realTimeout(callback, ms, ...args);
      keep(Number(ms) || 0, { timeout, fire: () => callback.apply(timeout, args) });
      return timeout;
    },
  });
  const realSignal = AbortSignal.timeout.bind(AbortSignal);
  AbortSignal.timeout = (ms) => {
    const real = realSignal(ms);
    if (!currentAttempt.getStore()) return real;
    const controller = new AbortController();
    const fire = (): void =>
      controller.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
    keep(ms, { timeout: realTimeout(fire, ms).unref(), fire, isDeadline: true });
    return controller.signal;
  };
}

function fireEarly(attempt: Attempt, { timeout, fire }: OwnTimer): void {
  if (timeout._destroyed) return;
  clearTimeout(timeout);
  currentAttempt.run(attempt, fire);
}

/**
 * Moves an attempt's clock on to its next timer, if that comes within `mostMs` and the call is still open. Returns by
 * how much. A timer that does not keep the process alive is a library's housekeeping, and may serve other trials.
 */
export function skipWait({ trial, id }: AttemptRef, call: number, mostMs: number): number | undefined {
  const attempt = [...runningAttempts].find(({ ref }) => ref.trial === trial && ref.id === id);
  const clock = attempt?.openCalls?.has(call) ? clocks.get(attempt) : undefined;
  if (!attempt || !clock) return undefined;
  const [next, ...later] = clock.timers
    .filter(({ timeout, isDeadline }) => !timeout._destroyed && (isDeadline ?? timeout.hasRef()))
    .sort((a, b) => a.dueMs - b.dueMs);
  const ms = next && Math.max(0, next.dueMs - performance.now() - clock.skippedMs);
  if (ms === undefined || ms >= mostMs) return undefined;
  clock.skippedMs += ms;
  for (const timer of later)
    realTimeout(() => attempt.ended ?? fireEarly(attempt, timer), timer.dueMs - next!.dueMs).unref();
  // Outside this call, so that an error in it is as uncaught as it would have been.
  setImmediate(fireEarly, attempt, next!);
  return ms;
}
