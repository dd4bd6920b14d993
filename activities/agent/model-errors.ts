import { z } from 'zod';
import { CallError } from '../tools/call-error.js';
import type { Facts } from '../tools/call-error.js';
import { errorBody, plainLine, wordsIn } from '../tools/sanitize.js';
import { factsOf, meaningOf } from '../tools/status.js';

/** The makers' messages run to a few sentences. */
const LONGEST_CAUSE = 500;
/** OpenAI's and Anthropic's codes for an account that has nothing left to spend. Both send them with a 429. */
const NO_QUOTA = /insufficient_quota|credit_balance|(spend|usage)_limit|billing_error/;
/** Their codes for a request that they will never take. */
const BAD_REQUEST = /invalid_|_policy|context_length|too_large|residency/;

const word = z.string().optional().catch(undefined);
const serverError = z
  .object({
    code: z.union([z.string(), z.int()]).optional().catch(undefined),
    type: word,
    message: word,
    details: z.object({ error_code: word }).optional().catch(undefined),
  })
  .catch({});

/** A server's code and its words in one line. An agent's result holds it, so words that are not plain are left out. */
export function causeLine(code: string, words?: string | null): string | undefined {
  const line = [code, words?.trim().replace(/\s+/g, ' ')].filter(Boolean).join(': ');
  return (plainLine(line, LONGEST_CAUSE) ?? plainLine(code)) || undefined;
}

function codesOf({ details, code, type }: z.infer<typeof serverError>): string {
  return [...new Set([details?.error_code, code, type])].filter(Boolean).join(' ');
}

function withCause(facts: Facts, codes: string, words?: string): CallError {
  const reason = causeLine(codes, words);
  // A retry cannot fill an empty quota, unless the server says when it will be filled.
  const error = NO_QUOTA.test(codes) && !facts.retryAfterMs ? 'refused' : facts.error;
  return new CallError({ ...facts, error, reason }, reason && reason !== codes ? undefined : words);
}

/** For a reply that is no 2xx. */
export async function errorOfReply(response: Response): Promise<CallError> {
  const body = await response.text();
  const fields = errorBody(body);
  const words = wordsIn(body)[0] ?? (Object.keys(fields).length > 0 ? undefined : plainLine(body.trim()));
  return withCause(factsOf(response), codesOf(serverError.parse(fields.error)), words);
}

/** For an error that a server reports after its 200, in a stream or in the reply. Gateways give a status as its code. */
export function lateError(given: unknown): CallError {
  const error = serverError.parse(typeof given === 'string' ? { message: given } : given);
  const codes = codesOf(error);
  const implied = codes.includes('rate_limit') ? 429 : BAD_REQUEST.test(codes) ? 400 : 500;
  return withCause({ error: meaningOf(Number(error.code) || implied) }, codes, error.message);
}
