/** Hears of the credentials that a run must neither keep nor print. */
export interface SecretKeeper {
  /** A header's value, or a key. */
  add(value: string): void;
  /** Environment variables, or the like. */
  addSettings(settings: Record<string, string | undefined>): void;
  /** What may be secret in a request's path. `place` is the same for that call in any trial of one input. */
  addSegments(place: string, trial: string, segments: string[]): void;
  /** A call's name, with a stand-in for each secret. */
  callName: (name: string) => string;
}

export interface Host {
  logFolder: string;
  say: (message: string) => void;
  /** Registers work for the end of the run. The last one registered runs first. */
  onClose: (cleanUp: () => unknown) => void;
  secrets?: SecretKeeper;
  /** A pipe for each server to inherit. Its other end learns from it when they have all ended. */
  hold?: () => NodeJS.WritableStream | undefined;
  /** Ends the run as inconclusive. */
  fail: (error: unknown) => void;
}

/** How long anything may take to start. */
export const START_MS = 120_000;
/** For a worker to load the user's application. */
export const LOAD_MS = 300_000;
