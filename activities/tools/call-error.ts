import type { ToolFailure } from '../../workflows/agent/tool-failure.js';

export type Facts = Omit<ToolFailure, 'action'>;

/**
 * How an exchange fails. It may hold a server's words, so it never leaves the gateway, which takes the credentials
 * out of them. Its message is for operators.
 */
export class CallError extends Error {
  constructor(
    readonly facts: Facts,
    detail?: string,
  ) {
    super(detail);
  }
}

/** Clients wrap our errors in theirs. */
export function rootOf(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootOf(error.cause) : error;
}
