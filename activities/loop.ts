export interface Loop {
  /** Resolves when the work under way has ended. */
  stop(): Promise<void>;
}

export interface LoopOptions {
  /** The pause between passes. @default 1000 */
  intervalMs?: number;
  /** Hears of each failure. The work is tried again. @default console.error */
  onError?: (error: unknown) => void;
}

export interface WakefulLoop extends Loop {
  /** Cuts the next pause short, unless it follows a failure. */
  wake(): void;
}

/** Repeats `pass` until stopped. It returns `true` to go again at once, and reports what it survives. */
export function startLoop(
  { intervalMs = 1000, onError = console.error }: LoopOptions,
  pass: (onError: (error: unknown) => void) => Promise<boolean>,
): WakefulLoop {
  let [stopped, woken, failed] = [false, false, false];
  let resume = (): void => {};

  async function run(): Promise<void> {
    while (!stopped) {
      [woken, failed] = [false, false];
      const more = await pass(onError).catch((error: unknown) => {
        failed = true;
        onError(error);
      });
      if (more || stopped || (woken && !failed)) continue;
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => (timer = setTimeout((resume = resolve), intervalMs)));
      clearTimeout(timer);
    }
  }

  // A tick later, so that a pass can use the loop that it belongs to.
  const running = Promise.resolve().then(run);
  return {
    wake() {
      woken = true;
      if (!failed) resume();
    },
    stop() {
      stopped = true;
      resume();
      return running;
    },
  };
}
