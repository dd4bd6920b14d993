export interface Host {
  logFolder: string;
  say: (message: string) => void;
  /** Registers work for the end of the run. The last one registered runs first. */
  onClose: (cleanUp: () => unknown) => void;
  /** Hears of a credential, which the run's folder must not keep. */
  secret?: (value: string) => void;
  /** Ends the run as inconclusive. */
  fail: (error: unknown) => void;
}

/** How long anything may take to start. */
export const START_MS = 120_000;
