import { setTimeout as sleep } from 'node:timers/promises';

export interface Loop {
  /** Resolves when the pass under way has ended. */
  stop(): Promise<void>;
}

export interface LoopOptions {
  /** The pause between passes. @default 1000 */
  intervalMs?: number;
  /** Hears of each failure. The work is tried again in the next pass. @default console.error */
  onError?: (error: unknown) => void;
}

/** Repeats `pass` until stopped. It returns `true` to go again at once, and reports what it survives. */
export function startLoop(
  { intervalMs = 1000, onError = console.error }: LoopOptions,
  pass: (onError: (error: unknown) => void) => Promise<boolean>,
): Loop {
  const stopping = new AbortController();
  const running = (async () => {
    while (!stopping.signal.aborted) {
      const more = await pass(onError).catch(onError);
      if (!more) await sleep(intervalMs, undefined, { signal: stopping.signal }).catch(() => {});
    }
  })();
  return {
    stop: () => {
      stopping.abort();
      return running;
    },
  };
}
