/** The user can heal this: wrong usage or configuration. Exit code 2. */
export class UsageError extends Error {}

/** An error's message, followed by those of its causes. */
export function explain(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const cause = error instanceof AggregateError ? (error.errors[0] as unknown) : error.cause;
  const below = cause === undefined ? '' : explain(cause);
  return error.message.includes(below) ? error.message : [error.message, below].filter(Boolean).join(': ');
}

export class Interruption extends Error {}

/** Each SDK has one of these in its error for a history that the code cannot replay. */
export const NOT_DETERMINISTIC = /non-?determinis|TMPRL1100/i;
