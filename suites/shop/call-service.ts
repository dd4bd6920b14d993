import { request } from 'undici';
import { refusal } from '../../activities/index.js';

const DEADLINE_MS = 1500;

/** Statuses by which a service says no for good. Anything else may pass, or may have had its effect. */
const REFUSALS = new Set([400, 402, 410, 422]);

export async function callService<Reply>(url: string, body: object, idempotencyKey?: string): Promise<Reply> {
  const response = await request(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'idempotency-key': idempotencyKey },
    body: JSON.stringify(body),
    // One deadline to the last byte: undici's own time-outs measure only gaps.
    signal: AbortSignal.timeout(DEADLINE_MS),
  });
  const text = await response.body.text();
  if (response.statusCode < 300) return JSON.parse(text) as Reply;
  const message = `${new URL(url).pathname} answered ${response.statusCode}: ${text.slice(0, 200)}`;
  throw REFUSALS.has(response.statusCode) ? refusal(message) : new Error(message);
}
