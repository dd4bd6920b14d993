import { randomUUID } from 'node:crypto';
import { isRecord } from '../../core/garbage.js';
import { toEvents, type ChatToolCall, type Completion } from './completion.js';
import type { ModelApi } from './model-api.js';

type Message = Completion['choices'][0]['message'];

interface Chunk extends Omit<Completion, 'choices'> {
  choices?: {
    delta?: {
      content?: string | null;
      tool_calls?: { index: number; id?: string; function?: Partial<ChatToolCall['function']> }[];
    };
    finish_reason?: string | null;
  }[];
}

function fromEvents(chunks: Chunk[]): Completion | undefined {
  const choices = chunks.flatMap((chunk) => chunk.choices?.[0] ?? []);
  if (choices.length === 0) return undefined;
  const calls: ChatToolCall[] = [];
  for (const { index, id, function: piece } of choices.flatMap(({ delta }) => delta?.tool_calls ?? [])) {
    const call = (calls[index] ??= { id: id ?? '', type: 'function', function: { name: '', arguments: '' } });
    call.function.name += piece?.name ?? '';
    call.function.arguments += piece?.arguments ?? '';
  }
  const content = choices.map(({ delta }) => delta?.content ?? '').join('') || null;
  const message = { role: 'assistant' as const, content, ...(calls.length > 0 && { tool_calls: calls }) };
  const reason = choices.findLast((choice) => choice.finish_reason)?.finish_reason ?? 'stop';
  const { id, created, model } = chunks.findLast((chunk) => chunk.id) ?? chunks[0]!;
  const usage = chunks.findLast((chunk) => chunk.usage)?.usage;
  return {
    id,
    object: 'chat.completion',
    created,
    model,
    usage,
    choices: [{ index: 0, message, finish_reason: reason }],
  };
}

function withMessage(body: Completion, changes: Partial<Message>): Completion {
  const message = { ...body.choices[0].message, ...changes };
  const reason = message.tool_calls?.length ? 'tool_calls' : 'stop';
  return { ...body, choices: [{ index: 0, message, finish_reason: reason }] };
}

export const chatCompletions: ModelApi<Completion> = {
  path: '/chat/completions',
  // Only models have this path, so any body will do.
  readRequest({ messages = [] }: { messages?: Message[] }) {
    const own = [messages].flat().filter((message) => isRecord(message) && message.role === 'assistant');
    const lastCall = own.flatMap(({ tool_calls }) => tool_calls ?? []).at(-1)?.function;
    return { context: messages, own, lastCall };
  },
  readReply({ choices, usage }) {
    const content = choices?.[0]?.message;
    return content && { content, firstCall: content.tool_calls?.[0]?.function, tokens: usage?.total_tokens };
  },
  mapTexts(body, change) {
    const { content, tool_calls } = body.choices[0].message;
    return withMessage(body, {
      content: content ? change(content) : null,
      tool_calls: tool_calls?.map((call) => ({
        ...call,
        // A custom tool's call has none.
        function: call.function && { ...call.function, arguments: change(call.function.arguments) },
      })),
    });
  },
  withCall: (body, call) =>
    withMessage(body, {
      content: null,
      tool_calls: [{ id: `call_${randomUUID().slice(0, 8)}`, type: 'function', function: call }],
    }),
  fromEvents,
  toEvents,
  asChat: (request) => request,
  fromChat: (
    completion,
    { stream, stream_options }: { stream?: boolean; stream_options?: { include_usage?: boolean } },
  ) => (stream && !stream_options?.include_usage ? { ...completion, usage: undefined } : completion),
};
