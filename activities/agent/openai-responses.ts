import type OpenAI from 'openai';
import { z } from 'zod';
import type { Message } from '../../workflows/agent/calls.js';
import { lateError, withCallIds } from './model-api.js';
import type { ModelApi, Turn } from './model-api.js';
import { eventsOf, openaiClient } from './openai-client.js';

type Item = OpenAI.Responses.ResponseInputItem;

// The client passes on whatever a server sends.
const response = z.object({
  status: z.enum(['completed', 'incomplete', 'failed']),
  error: z.looseObject({}).nullish(),
  output: z.array(z.looseObject({ type: z.string() })),
  usage: z
    .object({ total_tokens: z.int().positive(), input_tokens: z.int().nonnegative() })
    .nullish()
    .catch(undefined),
});
const functionCall = z.object({ call_id: z.string(), name: z.string(), arguments: z.string() });
const messageParts = z.array(z.object({ text: z.string().optional() }));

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

function turnOf(answer: unknown, stored: boolean): Turn {
  const { status, error, output, usage } = response.parse(answer);
  if (status === 'failed') throw lateError(error);
  const itemsOf = (wanted: string): typeof output => output.filter(({ type }) => type === wanted);
  const said = itemsOf('message').filter(({ phase }) => phase !== 'commentary');
  const texts = said.flatMap(({ content }) => messageParts.parse(content)).map(({ text }) => text);
  // Reasoning that is neither stored nor given to us is only an id, which the server would fail to find.
  const reasoning = itemsOf('reasoning');
  const whole = reasoning.every((item) => item.encrypted_content || [item.content ?? []].flat().length);
  return {
    content: texts.join('') || null,
    toolCalls: itemsOf('function_call').map((item) => {
      const { call_id: id, ...call } = functionCall.parse(item);
      return { id, ...call };
    }),
    cut: status === 'incomplete',
    tokens: usage?.total_tokens,
    inputTokens: usage?.input_tokens,
    native: reasoning.length > 0 && (stored || whole) && output,
  };
}

export const openaiResponses: ModelApi = async (model, request, bounded) => {
  const { messages, tools, output, maxTokens, deadlineMs } = request;
  const format = { type: 'json_schema', name: 'answer', schema: output, strict: false } as const;
  const body = {
    model: model.name,
    input: messages.flatMap(toItems),
    max_output_tokens: maxTokens,
    // The history holds the conversation, so a retry or a reset depends on nothing that the server keeps.
    store: false,
    // A strict schema may have no optional field, and the workflow checks the arguments in any case.
    ...(tools.length > 0
      ? { tools: tools.map((tool) => ({ type: 'function' as const, ...tool, strict: false })) }
      : output.type === 'object' && { text: { format } }),
    ...model.parameters,
  };
  const stored = body.store !== false;

  const { responses } = openaiClient(model, deadlineMs, bounded);
  if (!model.stream) return turnOf(await responses.create(body), stored);
  for (const event of await eventsOf(await responses.create({ ...body, stream: true }))) {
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
