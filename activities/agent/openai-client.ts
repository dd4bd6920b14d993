import OpenAI, { APIError } from 'openai';
import { lateError } from './model-api.js';
import type { ModelOptions } from './model-api.js';

export function openaiClient(model: ModelOptions, deadlineMs: number, bounded: typeof fetch): OpenAI {
  const { baseUrl: baseURL, apiKey = 'none', headers: defaultHeaders } = model;
  // Its own retries would multiply Temporal's, and the environment's credentials are not this server's.
  const settings = { maxRetries: 0, timeout: 2 * deadlineMs, organization: null, project: null };
  return new OpenAI({ baseURL, apiKey, defaultHeaders, fetch: bounded, ...settings });
}

/** The client throws at an event that holds an error. */
export function rethrowStreamError(error: unknown): never {
  throw error instanceof APIError && error.error ? lateError(error.error as object) : error;
}

export async function eventsOf<Event>(stream: AsyncIterable<Event>): Promise<Event[]> {
  const events: Event[] = [];
  try {
    for await (const event of stream) events.push(event);
  } catch (error) {
    rethrowStreamError(error);
  }
  return events;
}
