import { randomUUID } from 'node:crypto';
import { isRecord } from '../../core/garbage.js';
import { parseJson } from '../../core/parse-json.js';
import { messageOf, messagesAsChat } from './as-chat.js';
import { tokensOf } from './completion.js';
import { namedEvent } from './event-data.js';
import type { ModelApi, ToolCall } from './model-api.js';

/** The fields of a block that a stream sends in pieces. `partial_json` is the text of `input`. */
const PIECES = ['thinking', 'signature', 'text', 'partial_json'] as const;

interface Block extends Partial<Record<(typeof PIECES)[number], string>> {
  type: string;
  id?: string;
  name?: string;
  toolset_name?: string;
  input?: unknown;
  citations?: unknown[];
}

type Usage = Partial<Record<`${string}_tokens`, number>> & { type?: string; iterations?: Usage[] };

interface Message {
  role: string;
  content: Block[];
  stop_reason?: string | null;
  stop_sequence?: string | null;
  stop_details?: unknown;
  usage?: Usage;
}

interface Event {
  type: string;
  index: number;
  message?: Message;
  content_block?: Block;
  delta?: Block & { citation?: unknown };
  usage?: Usage;
}

const isCall = (block?: Block): boolean => block?.type === 'tool_use';

function callOf({ name = '', toolset_name, partial_json, input = {} }: Block): ToolCall {
  return { name, namespace: toolset_name, arguments: partial_json || JSON.stringify(input) };
}

/** The totals leave out what a compaction of the context took. */
function tokensIn(usage?: Usage): number {
  const kinds = ['input', 'output', 'cache_creation_input', 'cache_read_input'];
  const compactions = usage?.iterations?.filter(({ type }) => type === 'compaction') ?? [];
  const counts = [usage, ...compactions].flatMap((each) =>
    kinds.map((kind) => each?.[`${kind}_tokens`] ?? 0),
  );
  return counts.reduce((sum, count) => sum + count);
}

function fromEvents(events: Event[]): Message | undefined {
  const start = events.find(({ type }) => type === 'message_start')?.message;
  if (!start) return undefined;
  const message: Message = { ...start, content: [], stop_reason: null };
  for (const { type, index, content_block, delta, usage } of events) {
    const block = message.content[index];
    if (content_block) message.content[index] = content_block;
    else if (type === 'message_delta') {
      // The counts are cumulative, and null where they have nothing to add.
      const counts = Object.entries(usage ?? {}).filter(([, count]) => count !== null);
      Object.assign(message, delta, { usage: { ...message.usage, ...Object.fromEntries(counts) } });
    } else if (block && delta) {
      const field = PIECES.find((each) => each in delta);
      if (field) block[field] = (block[field] ?? '') + delta[field];
      else if (delta.citation) (block.citations ??= []).push(delta.citation);
      else Object.assign(block, delta, { type: block.type });
    }
  }
  return message;
}

function blockEvents(block: Block, index: number): string[] {
  const start = { ...block, input: block.input && {}, partial_json: undefined };
  const whole = { ...block, partial_json: block.input ? callOf(block).arguments : undefined };
  const deltas = PIECES.flatMap((field) => {
    if (start[field]) Object.assign(start, { [field]: '' });
    const type = field === 'partial_json' ? 'input_json_delta' : `${field}_delta`;
    // A client takes a second signature in place of the first.
    const pieces = field === 'signature' ? [whole.signature ?? []].flat() : tokensOf(whole[field] ?? '');
    return pieces.map((piece) => ({ type, [field]: piece }));
  });
  return [
    namedEvent('content_block_start', { index, content_block: start }),
    ...deltas.map((delta) => namedEvent('content_block_delta', { index, delta })),
    namedEvent('content_block_stop', { index }),
  ];
}

function toEvents({ content, stop_reason, stop_sequence, stop_details, usage, ...head }: Message): string[] {
  const empty = {
    content: [],
    stop_reason: null,
    stop_sequence: null,
    usage: { ...usage, output_tokens: 0 },
  };
  return [
    namedEvent('message_start', { message: { ...head, ...empty } }),
    ...content.flatMap(blockEvents),
    namedEvent('message_delta', { delta: { stop_reason, stop_sequence, stop_details }, usage: usage ?? {} }),
    namedEvent('message_stop'),
  ];
}

export const anthropicMessages: ModelApi<Message> = {
  path: '/messages',
  readRequest({ model, max_tokens, system, messages }: Record<string, unknown>) {
    if (typeof model !== 'string' || typeof max_tokens !== 'number' || !Array.isArray(messages))
      return undefined;
    const own = (messages as Message[]).filter(
      (message) => isRecord(message) && message.role === 'assistant',
    );
    const last = own.flatMap(({ content }) => content).findLast(isCall);
    return { context: [system, messages], own, lastCall: last && callOf(last) };
  },
  readReply({ content, usage, stop_reason }) {
    if (!Array.isArray(content)) return undefined;
    const [first, unfinished, counted] = [content.find(isCall), stop_reason === null, tokensIn(usage)];
    // A stream's input is counted at its start, but its output only at its end.
    const uncounted = unfinished && counted ? tokensOf(JSON.stringify(content)).length : 0;
    return { content, firstCall: first && callOf(first), tokens: counted + uncounted, unfinished };
  },
  mapTexts: (body, change) => ({
    ...body,
    content: body.content.map((block) => {
      if (block.type === 'text') return { ...block, text: change(block.text ?? '') };
      const input = isCall(block) && parseJson(change(callOf(block).arguments));
      return input ? { ...block, input, partial_json: undefined } : block;
    }),
  }),
  withCall(body, { name, namespace, arguments: text }, streamed) {
    const input = parseJson(text);
    const own = body.content.find(isCall) ?? { type: 'tool_use', id: `toolu_${randomUUID().slice(0, 8)}` };
    // Only a stream can carry cut JSON. In either form, the API ends such a call at `max_tokens`.
    const call = {
      ...own,
      name,
      toolset_name: namespace,
      input: input ?? {},
      partial_json: streamed ? text : undefined,
    };
    const content = [...body.content.filter((block) => !isCall(block)), call];
    return { ...body, content, stop_reason: input ? 'tool_use' : 'max_tokens', stop_sequence: null };
  },
  fromEvents,
  toEvents,
  asChat: messagesAsChat,
  fromChat: messageOf,
};
