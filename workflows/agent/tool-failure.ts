import { ApplicationFailure } from '@temporalio/common';

const ACTIONS = {
  refused: 'The answer is final. Do not send the same request again.',
  'tool-error': 'The tool reported an error, and may have acted first. Go on without it, if you can.',
  timeout: 'The service did not answer in time. Go on without it, if you can.',
  unreachable: 'The connection failed. Go on without it, if you can.',
  unavailable: 'The service is not working. Go on without it, if you can.',
  'rate-limited': 'The service asks for a pause. Go on without it, if you can.',
  malformed: 'The reply could not be trusted. Do not guess what it said.',
  'too-large': 'The reply was too large. Ask for less.',
  'circuit-open': 'The service keeps failing, and was not called. Go on without it, if you can.',
  busy: 'Too many calls are waiting, and this one was not made. Go on without it, if you can.',
};

/** All that a model is told of a failed call. Only `reason` holds words of the service's. */
export interface ToolFailure {
  error: keyof typeof ACTIONS;
  action: string;
  status?: number;
  /** Why it was refused, or what an MCP tool or a model's server reported, if that is one short line of plain text. */
  reason?: string;
  retryAfterMs?: number;
}

const TYPE = 'ToolFailure';

/** `detail` is for operators, and stays out of what a model sees. */
export function toolError(facts: Omit<ToolFailure, 'action'>, detail?: string): ApplicationFailure {
  const { error, status, reason, retryAfterMs } = facts;
  return ApplicationFailure.create({
    type: TYPE,
    message: [error, status, reason, detail].filter(Boolean).join(': '),
    details: [{ ...facts, action: ACTIONS[error] }],
    nonRetryable: error === 'refused' || error === 'too-large',
    // Callers that were turned away together do not come back together.
    nextRetryDelay: retryAfterMs ? Math.ceil(retryAfterMs * (1 + Math.random() / 5)) : undefined,
  });
}

/** What an invoker's error says, whether it was thrown here or in an activity. */
export function toolFailureOf(error: unknown): ToolFailure | undefined {
  if (error instanceof ApplicationFailure && error.type === TYPE) return error.details![0] as ToolFailure;
  return error instanceof Error ? toolFailureOf(error.cause) : undefined;
}
