// OpenAI's client reads the streams. It is imported on demand, so that a worker that has no streams does not load it.
import type OpenAI from 'openai';
import { lateError } from './model-errors.js';

/** A reply that is not streamed. Gateways put an error in it if they have sent their 200 already. */
export async function documentOf(response: Response): Promise<unknown> {
  const document = (await response.json()) as { error?: unknown } | null;
  if (document?.error) throw lateError(document.error);
  return document;
}

export async function eventsOf<Event>(response: Response): Promise<Event[]> {
  const [{ Stream }, { APIError }] = await Promise.all([import('openai/streaming'), import('openai/error')]);
  const events: Event[] = [];
  try {
    for await (const event of Stream.fromSSEResponse<Event>(response, new AbortController()))
      events.push(event);
  } catch (error) {
    // It throws at an event that holds an error.
    throw error instanceof APIError ? lateError(error.error) : error;
  }
  return events;
}

/** Rejects if the chunks end before a `finish_reason`. */
export async function completionOf(chunks: OpenAI.ChatCompletionChunk[]): Promise<unknown> {
  const { ChatCompletionStream } = await import('openai/lib/ChatCompletionStream');
  // Some servers give each chunk an id of its own, which the helper would take for the start of another reply.
  const lines = chunks.map((chunk) => `${JSON.stringify({ ...chunk, id: 'reply' })}\n`);
  return ChatCompletionStream.fromReadableStream(new Response(lines.join('')).body!).finalChatCompletion();
}
