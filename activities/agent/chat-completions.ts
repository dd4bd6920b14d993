import type OpenAI from 'openai';
import { z } from 'zod';
import type { Message, ToolCall } from '../../workflows/agent/calls.js';
import { joinReasoning, reasoningIn } from './chat-reasoning.js';
import { bearer, FINISHED, interrupted, OUT_OF_TOKENS, stoppedForGood, withCallIds } from './model-api.js';
import type { Ending, ModelApi, Turn } from './model-api.js';
import { completionOf, documentOf, eventsOf } from './read-reply.js';
import { objectRoot } from './root-schemas.js';

const toolCall = z.looseObject({
  id: z.string().optional().catch(undefined),
  function: z.object({ name: z.string(), arguments: z.string() }),
});
const completion = z.object({
  choices: z.tuple(
    [
      z.object({
        finish_reason: z.string(),
        message: z.looseObject({
          content: z.string().nullish(),
          refusal: z.string().nullish().catch(undefined),
          tool_calls: z.array(toolCall).nullish(),
        }),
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

/** Servers have many words of their own for a reply that is whole, so an unknown one is taken for that. */
function endingOf(reason: string, refusal?: string | null): Ending {
  if (refusal) return stoppedForGood('refusal', refusal);
  if (reason === 'content_filter') return stoppedForGood(reason);
  if (reason === 'length') return OUT_OF_TOKENS;
  // OpenRouter's and Mistral's word for a failure in mid-reply.
  return reason === 'error' ? interrupted(reason) : FINISHED;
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
    ...endingOf(reason, message.refusal),
    tokens: usage?.total_tokens,
    inputTokens: usage?.prompt_tokens,
    native: reasoned && { content, ...reasoning, tool_calls: ownCalls },
    // DeepSeek wants this on each of the model's turns.
    placeholder: 'reasoning_content' in reasoning && { reasoning_content: '(withdrawn)' },
  };
}

const ask: ModelApi['ask'] = async (model, request, post) => {
  const { name, stream, tokenLimit = 'max_tokens', parameters } = model;
  const { messages, tools, output, maxTokens } = request;
  const schema = objectRoot(output);
  const body = {
    model: name,
    messages: messages.map(toWire),
    [tokenLimit]: maxTokens,
    ...(tools.length > 0
      ? { tools: tools.map((tool) => ({ type: 'function', function: tool })) }
      : // Beside tools, some servers would force every reply into it.
        schema && { response_format: { type: 'json_schema', json_schema: { name: 'answer', schema } } }),
    ...parameters,
  };

  if (!stream) return turnOf(await documentOf(await post(body)));
  const response = await post({ stream_options: { include_usage: true }, ...body, stream });
  const chunks = await eventsOf<OpenAI.ChatCompletionChunk>(response);
  return turnOf(
    await completionOf(chunks),
    joinReasoning(chunks.map(({ choices }) => choices[0]?.delta ?? {})),
  );
};

export const chatCompletions: ModelApi = { path: (base) => `${base}/chat/completions`, headers: bearer, ask };
