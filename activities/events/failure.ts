const LONGEST_DELAY_MS = 30_000;
const LONGEST_ERROR = 2000;

export interface Failure {
  error: string;
  /** `null` makes it a dead letter. */
  retryMs: number | null;
}

/** Only a refusal is final. No number of other failures is, so an outage makes no dead letters. */
export function failureOf(error: unknown, earlierAttempts: number, firstDelayMs: number): Failure {
  const text = error instanceof Error ? error.message || error.name : String(error);
  const delayMs = Math.min(firstDelayMs * 2 ** earlierAttempts, LONGEST_DELAY_MS);
  const final = (error as { nonRetryable?: unknown } | undefined)?.nonRetryable === true;
  return {
    error: text.slice(0, LONGEST_ERROR).replace(/[\0\p{Cs}]/gu, '\uFFFD'),
    retryMs: final ? null : Math.round(delayMs * (1 - Math.random() / 2)),
  };
}
