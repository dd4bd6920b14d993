import type OpenAI from 'openai';
import { z } from 'zod';
import type { Message, ToolCall } from '../../workflows/agent/calls.js';
import { joinReasoning, reasoningIn } from './chat-reasoning.js';
import { withCallIds } from './model-api.js';
import type { ModelApi, Turn } from './model-api.js';
import { openaiClient, rethrowStreamError } from './openai-client.js';

// The client passes on whatever a server sends.
const toolCall = z.looseObject({
  id: z.string().optional().catch(undefined),
  function: z.object({ name: z.string(), arguments: z.string() }),
});
const completion = z.object({
  choices: z.tuple(
    [
      z.object({
        finish_reason: z.string(),
        message: z.looseObject({ content: z.string().nullish(), tool_calls: z.array(toolCall).nullish() }),
      }),
    ],
    z.unknown(),
  ),
  usage: z
    .object({
      total_tokens: z.int().positive(),
      prompt_tokens: z.int().nonnegative().optional().catch(undefined),
    })
    .nullish()
    .catch(undefined),
});

function toWire(message: Message): OpenAI.ChatCompletionMessageParam {
  if (message.role !== 'assistant') return message;
  const { native, ...plain } = message;
  if (!native) return plain;
  const own = native.data as { tool_calls?: ToolCall[] };
  const calls =
    own.tool_calls && withCallIds(own.tool_calls, plain.tool_calls!, { type: 'function', field: 'id' });
  return { ...plain, ...own, tool_calls: calls };
}

/** `streamed` is the reasoning, if it came in pieces. */
function turnOf(answer: unknown, streamed?: object): Turn {
  const { choices, usage } = completion.parse(answer);
  const [{ message, finish_reason: reason }] = choices;
  const [content, calls] = [message.content ?? null, message.tool_calls ?? []];
  const reasoning = streamed ?? reasoningIn(message);
  const reasoned = [reasoning, ...calls.map(reasoningIn)].some((fields) => Object.keys(fields).length > 0);
  const ownCalls = calls.map((call) => ({ type: 'function', function: call.function, ...reasoningIn(call) }));
  return {
    content,
    toolCalls: calls.map((call) => ({ id: call.id, ...call.function })),
    cut: reason === 'length' || reason === 'content_filter',
    tokens: usage?.total_tokens,
    inputTokens: usage?.prompt_tokens,
    native: reasoned && { content, ...reasoning, tool_calls: ownCalls },
    // DeepSeek wants this on each of the model's turns.
    placeholder: 'reasoning_content' in reasoning && { reasoning_content: '(withdrawn)' },
  };
}

export const chatCompletions: ModelApi = async (model, request, bounded) => {
  const { name, stream, tokenLimit = 'max_tokens', parameters } = model;
  const { messages, tools, output, maxTokens, deadlineMs } = request;
  const body = {
    model: name,
    messages: messages.map(toWire),
    [tokenLimit]: maxTokens,
    ...(tools.length > 0
      ? { tools: tools.map((tool) => ({ type: 'function' as const, function: tool })) }
      : // Beside tools, some servers would force every reply into it.
        {
          response_format: { type: 'json_schema' as const, json_schema: { name: 'answer', schema: output } },
        }),
    ...parameters,
  };

  const { completions } = openaiClient(model, deadlineMs, bounded).chat;
  if (!stream) return turnOf(await completions.create(body));
  // The helper rejects a stream that ends before its `finish_reason`.
  const reply = completions.stream({ stream_options: { include_usage: true }, ...body });
  const deltas: object[] = [];
  reply.on('chunk', ({ choices }) => deltas.push(choices[0]?.delta ?? {}));
  const answer = await reply.finalChatCompletion().catch(rethrowStreamError);
  return turnOf(answer, joinReasoning(deltas));
};
