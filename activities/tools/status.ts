import { CallError } from './call-error.js';
import type { Facts } from './call-error.js';
import { plainLine, wordsIn } from './sanitize.js';

/** 401 and 403 are about the deployment, and 409 is how services answer a key that is still in use. */
const PASSING = new Set([401, 403, 408, 409, 425]);

export function meaningOf(status: number): Facts['error'] {
  if (status === 429) return 'rate-limited';
  return status >= 400 && status < 500 && !PASSING.has(status) ? 'refused' : 'unavailable';
}

/** The header holds either seconds or a date. */
function retryAfterMs(headers: Headers): number | undefined {
  const value = headers.get('retry-after') ?? '';
  // Against the server's own clock, if it gives one, since ours may differ.
  const now = Date.parse(headers.get('date') ?? '') || Date.now();
  const ms = /^\d+(\.\d+)?$/.test(value) ? 1000 * Number(value) : Date.parse(value) - now;
  return ms > 0 ? Math.ceil(ms) : undefined;
}

/** What the head of a reply that is no 2xx says. */
export function factsOf({ status, headers }: Response, error = meaningOf(status)): Facts {
  return error === 'refused' ? { error, status } : { error, status, retryAfterMs: retryAfterMs(headers) };
}

/** For a tool's reply that is no 2xx. A model is told only of a refusal's reason, and operators of any. */
export async function errorOfStatus(response: Response, error?: Facts['error']): Promise<CallError> {
  const facts = factsOf(response, error);
  const words = wordsIn(await response.text());
  const reason = facts.error === 'refused' && words.find((each) => plainLine(each));
  return reason ? new CallError({ ...facts, reason }) : new CallError(facts, words[0]);
}
