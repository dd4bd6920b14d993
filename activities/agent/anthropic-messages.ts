// Only the types of Anthropic's client are used, so users need not install it.
import type Anthropic from '@anthropic-ai/sdk';
import { z } from 'zod';
import type { Message } from '../../workflows/agent/calls.js';
import { FINISHED, interrupted, OUT_OF_TOKENS, stoppedForGood, withCallIds } from './model-api.js';
import type { AssistantMessage, Ending, ModelApi, Turn } from './model-api.js';
import { documentOf, eventsOf } from './read-reply.js';

type Block = Anthropic.ContentBlockParam;

const count = z.int().nonnegative();
const reply = z.object({
  stop_reason: z.string(),
  stop_details: z.object({ explanation: z.string() }).optional().catch(undefined),
  content: z.array(z.looseObject({ type: z.string() })),
  usage: z
    .object({
      input_tokens: count,
      output_tokens: count,
      cache_creation_input_tokens: count.nullish(),
      cache_read_input_tokens: count.nullish(),
    })
    .nullish()
    .catch(undefined),
});
const toolUse = z.object({ id: z.string(), name: z.string(), input: z.unknown() });

function endingOf(reason: string, explanation?: string): Ending {
  if (reason === 'end_turn' || reason === 'tool_use' || reason === 'stop_sequence') return FINISHED;
  if (reason === 'max_tokens') return OUT_OF_TOKENS;
  // To ask again would only add to a context that is full.
  if (reason === 'refusal' || reason === 'model_context_window_exceeded')
    return stoppedForGood(reason, explanation);
  return interrupted(reason);
}

function blocksOf({ content, tool_calls: calls, native }: AssistantMessage): string | Block[] {
  if (!calls) return content ?? '';
  if (native) return withCallIds(native.data as Block[], calls, { type: 'tool_use', field: 'id' });
  return calls.map(({ id, function: call }) => ({
    type: 'tool_use',
    id,
    name: call.name,
    input: JSON.parse(call.arguments) as unknown,
  }));
}

function toWire(messages: Message[]): Anthropic.MessageParam[] {
  const wire: Anthropic.MessageParam[] = [];
  let results: Anthropic.ToolResultBlockParam[] = [];
  for (const message of messages) {
    if (message.role === 'tool') {
      // All of a turn's results go in the one message that follows it.
      if (results.length === 0) wire.push({ role: 'user', content: results });
      results.push({ type: 'tool_result', tool_use_id: message.tool_call_id, content: message.content });
      continue;
    }
    results = [];
    if (message.role === 'assistant') wire.push({ role: 'assistant', content: blocksOf(message) });
    else if (message.role === 'user') wire.push({ role: 'user', content: message.content });
  }
  return wire;
}

/** Arguments that are cut short stay text, which no tool's schema accepts. */
function inputOf(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}

function fromEvents(events: Anthropic.RawMessageStreamEvent[]): object {
  if (!events.some(({ type }) => type === 'message_stop'))
    throw new Error('The stream ended before its message did');
  const content: Record<string, unknown>[] = [];
  const inputs = new Map<number, string>();
  const usage: Record<string, unknown> = {};
  const ending = {};
  for (const event of events) {
    if (event.type === 'message_start') Object.assign(usage, event.message.usage);
    if (event.type === 'content_block_start') content[event.index] = { ...event.content_block };
    if (event.type === 'content_block_delta') {
      const [{ delta, index }, block] = [event, content[event.index]!];
      if (delta.type === 'text_delta') block.text = [block.text, delta.text].join('');
      if (delta.type === 'thinking_delta') block.thinking = [block.thinking, delta.thinking].join('');
      if (delta.type === 'signature_delta') block.signature = delta.signature;
      if (delta.type === 'input_json_delta')
        inputs.set(index, (inputs.get(index) ?? '') + delta.partial_json);
    }
    if (event.type === 'message_delta') {
      Object.assign(ending, event.delta);
      // The counts are running totals, and one that is null stands as it was.
      for (const [key, value] of Object.entries(event.usage ?? {})) usage[key] = value ?? usage[key];
    }
  }
  for (const [index, json] of inputs) if (json) content[index]!.input = inputOf(json);
  return { ...ending, content, usage };
}

function turnOf(answer: unknown): Turn {
  const { content, stop_reason: reason, stop_details: details, usage } = reply.parse(answer);
  const ofType = (wanted: string): typeof content => content.filter(({ type }) => type === wanted);
  const reasoned = content.some(({ type }) => type !== 'text' && type !== 'tool_use');
  // Cached tokens are counted apart from the rest of the input.
  const inputTokens = usage
    ? usage.input_tokens + (usage.cache_creation_input_tokens ?? 0) + (usage.cache_read_input_tokens ?? 0)
    : undefined;
  return {
    content:
      ofType('text')
        .map(({ text }) => z.string().parse(text))
        .join('') || null,
    toolCalls: ofType('tool_use').map((block) => {
      const { input, ...call } = toolUse.parse(block);
      return { ...call, arguments: JSON.stringify(input) };
    }),
    ...endingOf(reason, details?.explanation),
    tokens: (usage && inputTokens! + usage.output_tokens) || undefined,
    inputTokens,
    // The server sends blank texts, but refuses them.
    native: reasoned && content.filter(({ type, text }) => type !== 'text' || String(text).trim()),
  };
}

const ask: ModelApi['ask'] = async (model, { messages, tools, maxTokens }, post) => {
  const { name, stream = false, parameters } = model;
  // The answer's schema is in the prompt alone, since `output_config` takes only a part of JSON Schema.
  const body: Anthropic.MessageCreateParams = {
    model: name,
    max_tokens: maxTokens,
    system: messages.flatMap(({ role, content }) => (role === 'system' ? content : [])).join('\n\n'),
    messages: toWire(messages),
    ...(tools.length > 0 && {
      tools: tools.map(({ parameters: schema, ...tool }) => ({
        ...tool,
        input_schema: { ...schema, type: 'object' as const },
      })),
    }),
    stream,
    ...parameters,
  };
  const response = await post(body);
  return turnOf(body.stream ? fromEvents(await eventsOf(response)) : await documentOf(response));
};

export const anthropicMessages: ModelApi = {
  path: (base) => `${base.replace(/\/v1$/, '')}/v1/messages`,
  headers: (apiKey) => ({ 'anthropic-version': '2023-06-01', 'x-api-key': apiKey }),
  ask,
};
