import { randomUUID } from 'node:crypto';
import { isRecord } from '../../core/garbage.js';
import { tokensOf } from './completion.js';
import { namedEvent } from './event-data.js';
import { responseOf, responsesAsChat } from './as-chat.js';
import type { ModelApi, ToolCall } from './model-api.js';

interface Item extends Partial<ToolCall> {
  type?: string;
  id?: string;
  role?: string;
  content?: { type: string; text?: string }[];
}

interface Response {
  id?: string;
  status?: string;
  conversation?: { id: string };
  output: Item[];
  usage?: { input_tokens: number; output_tokens: number; total_tokens?: number };
}

interface Request {
  model?: unknown;
  prompt?: { id?: string };
  instructions?: string;
  input?: string | Item[];
  previous_response_id?: string;
  conversation?: string | { id: string };
}

type Event = [type: string, data: object];

const isCall = (item: Item): item is Item & ToolCall => item.type === 'function_call';
const isOwn = ({ role, type = '' }: Item): boolean => role === 'assistant' || /_call$|^reasoning$/.test(type);

/** The last event holds the whole response. Without it, there are only the pieces to count. */
function fromEvents(events: { response?: Response; delta?: string }[]): Response | undefined {
  const response = events.findLast((event) => event.response)?.response;
  if (!response || response.output?.length) return response;
  const text = events.map(({ delta }) => delta).join('');
  return { ...response, output: text ? [{ type: 'message', content: [{ type: 'output_text', text }] }] : [] };
}

/** The events that spell out a field, and then give it whole. */
function pieces(type: string, field: string, text: string, at: object): Event[] {
  const deltas = tokensOf(text).map((delta): Event => [`${type}.delta`, { ...at, delta }]);
  return [...deltas, [`${type}.done`, { ...at, [field]: text }]];
}

/** An item that no fault changes, such as reasoning, comes whole. */
function itemEvents(item: Item, output_index: number): Event[] {
  const at = { item_id: item.id, output_index };
  const around = (empty: object, events: Event[]): Event[] => [
    ['output_item.added', { output_index, item: { ...item, ...empty } }],
    ...events,
    ['output_item.done', { output_index, item }],
  ];
  if (isCall(item)) {
    const events = pieces('function_call_arguments', 'arguments', item.arguments, { ...at, name: item.name });
    return around({ status: 'in_progress', arguments: '' }, events);
  }
  if (item.type !== 'message') return around({}, []);
  const parts = (item.content ?? []).flatMap((part, content_index): Event[] => [
    ['content_part.added', { ...at, content_index, part: { ...part, text: part.text && '' } }],
    ...(part.text ? pieces('output_text', 'text', part.text, { ...at, content_index, logprobs: [] }) : []),
    ['content_part.done', { ...at, content_index, part }],
  ]);
  return around({ status: 'in_progress', content: [] }, parts);
}

function toEvents(response: Response): string[] {
  const begun = { response: { ...response, status: 'in_progress', output: [], usage: null } };
  const events: Event[] = [
    ['created', begun],
    ['in_progress', begun],
    ...response.output.flatMap(itemEvents),
    [response.status ?? 'completed', { response }],
  ];
  return events.map(([type, data], sequence_number) =>
    namedEvent(`response.${type}`, { ...data, sequence_number }),
  );
}

export const openaiResponses: ModelApi<Response> = {
  path: '/responses',
  readRequest({ model, prompt, instructions, input, previous_response_id, conversation }: Request) {
    const continues = previous_response_id ?? (isRecord(conversation) ? conversation.id : conversation);
    const told = typeof input === 'string' || Array.isArray(input) || continues;
    // A stored prompt brings its own model and input.
    if (!(typeof model === 'string' && told) && !/^pmpt_/.test(prompt?.id ?? '')) return undefined;
    const own = Array.isArray(input) ? input.filter((item) => isRecord(item) && isOwn(item)) : [];
    return { context: [instructions, prompt, input], own, lastCall: own.findLast(isCall), continues };
  },
  readReply({ id, status = 'completed', conversation, output, usage }) {
    if (!Array.isArray(output)) return undefined;
    return {
      content: output,
      firstCall: output.find(isCall),
      tokens: usage && (usage.total_tokens ?? usage.input_tokens + usage.output_tokens),
      unfinished: status !== 'completed' && status !== 'incomplete',
      storedAs: conversation?.id ?? id,
    };
  },
  mapTexts: (body, change) => ({
    ...body,
    // Some servers add a copy of the text. Without it, clients make their own.
    output_text: undefined,
    output: body.output.map((item) => {
      if (isCall(item)) return { ...item, arguments: change(item.arguments) };
      if (item.type !== 'message') return item;
      return {
        ...item,
        content: item.content?.map((part) => ({ ...part, text: part.text && change(part.text) })),
      };
    }),
  }),
  withCall(body, { name, namespace, arguments: text }) {
    const id = randomUUID().slice(0, 8);
    // A server that stores the transcript takes a result only for an id that it gave out.
    const own = body.output.find(isCall) ?? { type: 'function_call', id: `fc_${id}`, call_id: `call_${id}` };
    const call = { ...own, name, namespace, arguments: text, status: 'completed' };
    const output = [...body.output.filter((item) => !isCall(item)), call];
    return { ...body, output, status: 'completed', incomplete_details: null };
  },
  fromEvents,
  toEvents,
  asChat: responsesAsChat,
  fromChat: responseOf,
};
