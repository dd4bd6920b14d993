import type OpenAI from 'openai';
import { z } from 'zod';
import type { Message } from '../../workflows/agent/calls.js';
import { bearer, FINISHED, interrupted, OUT_OF_TOKENS, stoppedForGood, withCallIds } from './model-api.js';
import type { Ending, ModelApi, Turn } from './model-api.js';
import { lateError } from './model-errors.js';
import { documentOf, eventsOf } from './read-reply.js';
import { objectRoot } from './root-schemas.js';

type Item = OpenAI.Responses.ResponseInputItem;

const response = z.object({
  status: z.string(),
  incomplete_details: z.object({ reason: z.string() }).optional().catch(undefined),
  error: z.looseObject({}).nullish(),
  output: z.array(z.looseObject({ type: z.string() })),
  usage: z
    .object({ total_tokens: z.int().positive(), input_tokens: z.int().nonnegative() })
    .nullish()
    .catch(undefined),
});
const functionCall = z.object({ call_id: z.string(), name: z.string(), arguments: z.string() });
const messageParts = z.array(z.object({ text: z.string().optional(), refusal: z.string().nullish() }));

function toItems(message: Message): Item[] {
  if (message.role === 'tool')
    return [{ type: 'function_call_output', call_id: message.tool_call_id, output: message.content }];
  if (message.role !== 'assistant' || !message.tool_calls)
    return [{ role: message.role, content: message.content ?? '' }];
  const { native, tool_calls: calls } = message;
  if (native) return withCallIds(native.data as Item[], calls, { type: 'function_call', field: 'call_id' });
  // With no item id, by which the server would look for the reasoning that went with it.
  return calls.map((call) => ({ type: 'function_call', call_id: call.id, ...call.function }));
}

function endingOf(status: string, reason = 'max_output_tokens', refusal?: string | null): Ending {
  if (refusal) return stoppedForGood('refusal', refusal);
  if (status === 'completed') return FINISHED;
  if (status !== 'incomplete') throw new Error(`The response is ${status}, and has no result`);
  if (reason === 'content_filter') return stoppedForGood(reason);
  return reason === 'max_output_tokens' ? OUT_OF_TOKENS : interrupted(reason);
}

function turnOf(answer: unknown, stored: boolean): Turn {
  const { status, incomplete_details: details, error, output, usage } = response.parse(answer);
  if (status === 'failed') throw lateError(error);
  const itemsOf = (wanted: string): typeof output => output.filter(({ type }) => type === wanted);
  const said = itemsOf('message').filter(({ phase }) => phase !== 'commentary');
  const parts = said.flatMap(({ content }) => messageParts.parse(content));
  // Reasoning that is neither stored nor given to us is only an id, which the server would fail to find.
  const reasoning = itemsOf('reasoning');
  const whole = reasoning.every((item) => item.encrypted_content || [item.content ?? []].flat().length);
  return {
    content: parts.map(({ text }) => text).join('') || null,
    toolCalls: itemsOf('function_call').map((item) => {
      const { call_id: id, ...call } = functionCall.parse(item);
      return { id, ...call };
    }),
    ...endingOf(status, details?.reason, parts.find(({ refusal }) => refusal)?.refusal),
    tokens: usage?.total_tokens,
    inputTokens: usage?.input_tokens,
    native: reasoning.length > 0 && (stored || whole) && output,
  };
}

const ask: ModelApi['ask'] = async (model, request, post) => {
  const { messages, tools, output, maxTokens } = request;
  const schema = objectRoot(output);
  const body = {
    model: model.name,
    input: messages.flatMap(toItems),
    max_output_tokens: maxTokens,
    // The history holds the conversation, so a retry or a reset depends on nothing that the server keeps.
    store: false,
    // A strict schema may have no optional field, and the workflow checks the arguments in any case.
    ...(tools.length > 0
      ? { tools: tools.map((tool) => ({ type: 'function', ...tool, strict: false })) }
      : schema && { text: { format: { type: 'json_schema', name: 'answer', schema, strict: false } } }),
    ...model.parameters,
  };
  const stored = body.store !== false;

  if (!model.stream) return turnOf(await documentOf(await post(body)), stored);
  const streamed = await post({ ...body, stream: true });
  for (const event of await eventsOf<OpenAI.Responses.ResponseStreamEvent>(streamed)) {
    if (event.type === 'error') throw lateError(event);
    if (
      event.type === 'response.completed' ||
      event.type === 'response.incomplete' ||
      event.type === 'response.failed'
    )
      return turnOf(event.response, stored);
  }
  throw new Error('The stream ended before its response did');
};

export const openaiResponses: ModelApi = { path: (base) => `${base}/responses`, headers: bearer, ask };
