// Stand-ins for Anthropic's Messages API and OpenAI's Responses API. They share no code with the harness.
import { randomUUID } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { listen } from './listen.ts';

export const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
export const textOf = (value) => (typeof value === 'string' ? value : JSON.stringify(value));
const id = (prefix) => `${prefix}_${randomUUID()}`;

export const THINKING = { type: 'thinking', thinking: 'Let me see.', signature: 'c2lnbmF0dXJl' };
export const REASONING = {
  type: 'reasoning',
  id: 'rs_1',
  summary: [{ type: 'summary_text', text: 'Let me see.' }],
  encrypted_content: 'c2VjcmV0',
};

function message({ model }, { answer, calls }, { usage }) {
  const blocks = calls?.map(({ name, arguments: input }) => ({
    type: 'tool_use',
    id: id('toolu'),
    name,
    input,
  }));
  return {
    id: id('msg'),
    type: 'message',
    role: 'assistant',
    model,
    content: [THINKING, ...(blocks ?? [{ type: 'text', text: textOf(answer), citations: null }])],
    stop_reason: calls ? 'tool_use' : 'end_turn',
    stop_sequence: null,
    usage,
  };
}

export function* messageEvents({ content, stop_reason, usage, ...head }) {
  const begun = {
    ...head,
    content: [],
    stop_reason: null,
    usage: { ...usage, output_tokens: usage ? 1 : 0 },
  };
  yield { type: 'message_start', message: begun };
  yield { type: 'ping' };
  for (const [index, block] of content.entries()) {
    const [empty, type, field, text] = {
      thinking: [{ thinking: '', signature: '' }, 'thinking_delta', 'thinking', block.thinking],
      redacted_thinking: [{}],
      text: [{ text: '' }, 'text_delta', 'text', block.text],
      tool_use: [{ input: {} }, 'input_json_delta', 'partial_json', JSON.stringify(block.input)],
    }[block.type];
    const deltas = (type ? halves(text) : []).map((piece) => ({ type, [field]: piece }));
    if (block.signature) deltas.push({ type: 'signature_delta', signature: block.signature });
    yield { type: 'content_block_start', index, content_block: { ...block, ...empty } };
    for (const delta of deltas) yield { type: 'content_block_delta', index, delta };
    yield { type: 'content_block_stop', index };
  }
  yield {
    type: 'message_delta',
    delta: { stop_reason, stop_sequence: null },
    usage: {
      input_tokens: usage?.input_tokens,
      cache_read_input_tokens: null,
      output_tokens: usage?.output_tokens,
    },
  };
  yield { type: 'message_stop' };
}

function response({ model }, { answer, calls }, { usage, status = 'completed' }) {
  const items = calls?.map(({ name, arguments: args }) => ({
    type: 'function_call',
    id: id('fc'),
    call_id: id('call'),
    name,
    arguments: textOf(args),
  })) ?? [
    {
      type: 'message',
      id: id('msg'),
      role: 'assistant',
      content: [{ type: 'output_text', text: textOf(answer), annotations: [] }],
    },
  ];
  const output = [REASONING, ...items.map((item) => ({ ...item, status: 'completed' }))];
  return { id: id('resp'), object: 'response', created_at: 1, model, status, output, usage };
}

export function* responseEvents(whole) {
  let sequence_number = 0;
  const event = (type, data) => ({ type: `response.${type}`, sequence_number: sequence_number++, ...data });
  yield event('created', { response: { ...whole, status: 'in_progress', output: [], usage: null } });
  for (const [output_index, item] of whole.output.entries()) {
    const at = { item_id: item.id, output_index };
    const empty = { message: { content: [] }, function_call: { arguments: '' } }[item.type];
    yield event('output_item.added', { output_index, item: { ...item, ...empty } });
    if (item.type === 'function_call') {
      for (const delta of halves(item.arguments))
        yield event('function_call_arguments.delta', { ...at, delta });
      yield event('function_call_arguments.done', { ...at, name: item.name, arguments: item.arguments });
    }
    for (const [content_index, part] of (item.content ?? []).entries()) {
      yield event('content_part.added', { ...at, content_index, part: { ...part, text: '' } });
      for (const delta of halves(part.text))
        yield event('output_text.delta', { ...at, content_index, delta });
      yield event('output_text.done', { ...at, content_index, text: part.text });
      yield event('content_part.done', { ...at, content_index, part });
    }
    yield event('output_item.done', { output_index, item });
  }
  yield event(whole.status, { response: whole });
}

const APIS = {
  messages: {
    prefix: '',
    reply: message,
    events: messageEvents,
    usage: {
      input_tokens: 100,
      output_tokens: 20,
      cache_creation_input_tokens: 3,
      cache_read_input_tokens: 4000,
    },
  },
  responses: {
    prefix: '/v1',
    reply: response,
    events: responseEvents,
    usage: {
      input_tokens: 100,
      input_tokens_details: { cached_tokens: 60 },
      output_tokens: 20,
      output_tokens_details: { reasoning_tokens: 5 },
      total_tokens: 120,
    },
  },
};

/**
 * A server for `messages` or `responses` on a free loopback port. `baseUrl` is what that API's SDK takes.
 * - `script(request)` returns `{ answer }` or `{ calls: [{ name, arguments }] }`.
 * - `usage` is in the API's own form, or null for none.
 * - `status` is how a response ends.
 * - `stallAfter` is how many events a stream sends before it falls silent.
 */
export async function startModelServer(api, options = {}) {
  const { prefix, reply, events, usage } = APIS[api];
  const { script = () => ({ answer: 'Hello.' }), stallAfter } = options;
  const requests = [];
  const { server, url } = await listen({}, async (incoming, outgoing) => {
    // A network fault may cut the request.
    const request = await json(incoming).catch(() => undefined);
    if (!request) return outgoing.writeHead(400).end();
    requests.push(request);
    const whole = reply(request, await script(request), { usage, ...options });
    if (!request.stream)
      return outgoing.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(whole));
    outgoing.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' });
    for (const event of [...events(whole)].slice(0, stallAfter))
      outgoing.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    if (stallAfter === undefined) outgoing.end();
  });
  return { baseUrl: url + prefix, requests, close: () => server.close().closeAllConnections() };
}
