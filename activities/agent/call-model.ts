import OpenAI from 'openai';
import { z } from 'zod';
import type { ModelReply, ModelRequest } from '../../workflows/agent/calls.js';
import type { Exchange } from '../tools/gateway.js';

export interface ModelOptions {
  /** Of any server with OpenAI's chat completions, such as `https://api.openai.com/v1`. */
  baseUrl: string;
  /** The server's name for the model. */
  name: string;
  apiKey?: string;
  /** @default false */
  stream?: boolean;
  /** OpenAI's reasoning models know only the second. @default 'max_tokens' */
  tokenLimit?: 'max_tokens' | 'max_completion_tokens';
  /** Further fields of each request, such as `temperature`. An `undefined` removes one of ours. */
  parameters?: object;
}

// The client passes on whatever a server sends.
const completion = z.object({
  choices: z.tuple(
    [
      z.object({
        finish_reason: z.string(),
        message: z.object({
          content: z.string().nullish(),
          tool_calls: z
            .array(z.object({ function: z.object({ name: z.string(), arguments: z.string() }) }))
            .nullish(),
        }),
      }),
    ],
    z.unknown(),
  ),
  usage: z.object({ total_tokens: z.int().positive() }).nullish().catch(undefined),
});

export function modelCall(
  options: ModelOptions,
  request: ModelRequest,
): Exchange<Omit<ModelReply, 'attempts'>> {
  const { baseUrl, name, apiKey = 'none', stream, tokenLimit = 'max_tokens', parameters } = options;
  const { messages, tools, output, maxTokens, deadlineMs } = request;
  const body = {
    model: name,
    messages,
    [tokenLimit]: maxTokens,
    ...(tools.length > 0
      ? { tools: tools.map((tool) => ({ type: 'function' as const, function: tool })) }
      : // Beside tools, some servers would force every reply into it.
        {
          response_format: { type: 'json_schema' as const, json_schema: { name: 'answer', schema: output } },
        }),
    ...parameters,
  };

  return async (fetch) => {
    // Its own retries would multiply Temporal's, and the environment's credentials are not this server's.
    const settings = { maxRetries: 0, timeout: 2 * deadlineMs, organization: null, project: null };
    const { completions } = new OpenAI({ baseURL: baseUrl, apiKey, fetch, ...settings }).chat;
    // The helper rejects a stream that ends before its `finish_reason`.
    const answer = stream
      ? completions.stream({ stream_options: { include_usage: true }, ...body }).finalChatCompletion()
      : completions.create(body);
    const { choices, usage } = completion.parse(await answer);
    const [{ message, finish_reason: reason }] = choices;
    return {
      content: message.content ?? null,
      toolCalls: (message.tool_calls ?? []).map((call) => call.function),
      cut: reason === 'length' || reason === 'content_filter',
      tokens: usage?.total_tokens,
    };
  };
}
