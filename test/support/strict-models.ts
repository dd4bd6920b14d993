// Stand-ins for reasoning models, which answer 400 to what the real servers refuse: an unknown field, a tool call
// with no result, and a turn that comes back without its reasoning, its signature or its ids.
import assert from 'node:assert/strict';
import { createHash, randomUUID } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { listen } from './listen.ts';
import { halves, messageEvents, responseEvents, textOf } from './model-servers.ts';

const fresh = (prefix) => `${prefix}_${randomUUID()}`;
const only = z.strictObject;
const typed = (type, fields) => only({ type: z.literal(type), ...fields });
const text = z.string().min(1);
const absent = z.never().optional();
const objectSchema = z.looseObject({
  type: z.literal('object'),
  properties: z.looseObject({}),
  ...{ anyOf: absent, oneOf: absent, allOf: absent, enum: absent, not: absent },
});
const common = { model: z.literal('thinker'), stream: z.boolean().optional() };
const named = (events) =>
  [...events].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);

/** A signature holds only while all that came before its block stays as it was. */
const signatureFor = ({ system, tools }, earlier, thinking) =>
  createHash('sha256')
    .update(JSON.stringify([system, tools, earlier, thinking]))
    .digest('base64');

const block = z.discriminatedUnion('type', [
  typed('text', { text, citations: z.null().optional() }),
  typed('thinking', { thinking: z.string(), signature: text }),
  typed('redacted_thinking', { data: text }),
  typed('tool_use', {
    id: z.string().regex(/^[\w-]+$/),
    name: text,
    input: z.looseObject({}),
    caller: z.any().optional(),
  }),
  typed('tool_result', { tool_use_id: text, content: z.string() }),
]);

const messages = {
  api: 'messages',
  path: '/v1/messages',
  headers: { 'x-api-key': 'key', 'anthropic-version': '2023-06-01' },
  schema: only({
    ...common,
    max_tokens: z.int(),
    system: z.string(),
    messages: z.array(
      only({ role: z.enum(['user', 'assistant']), content: z.union([text, z.array(block).min(1)]) }),
    ),
    tools: z.array(only({ name: text, description: text, input_schema: objectSchema })).optional(),
  }),
  check(request, sent) {
    const blocks = (message, wanted) => [message?.content].flat().filter((each) => each?.type === wanted);
    const ids = request.messages.flatMap((message) => blocks(message, 'tool_use').map(({ id }) => id));
    assert.equal(new Set(ids).size, ids.length, 'tool_use ids must be unique');
    for (const [index, message] of request.messages.entries()) {
      const uses = blocks(message, 'tool_use').map(({ id }) => id);
      const results = blocks(request.messages[index + 1], 'tool_result').map((result) => result.tool_use_id);
      assert.deepEqual(results, uses, 'each tool_use needs a tool_result in the next message');
      if (uses.length > 0)
        assert.deepEqual(
          message.content,
          sent.get(uses[0])?.filter((each) => each.text !== ''),
          'the turn was modified',
        );
      for (const { thinking, signature } of blocks(message, 'thinking'))
        assert.equal(
          signature,
          signatureFor(request, request.messages.slice(0, index), thinking),
          'bad signature',
        );
    }
  },
  reply(request, { answer, calls = [], cut }, sent) {
    const thinking = fresh('Let me see');
    const uses = calls.map(({ name, arguments: input }) => {
      return { type: 'tool_use', id: fresh('toolu'), name, input, caller: { type: 'direct' } };
    });
    const content = [
      { type: 'thinking', thinking, signature: signatureFor(request, request.messages, thinking) },
      { type: 'redacted_thinking', data: fresh('secret') },
      { type: 'text', text: answer ? textOf(answer) : '', citations: null },
      ...uses,
    ];
    sent.set(uses[0]?.id, content);
    const usage = {
      input_tokens: 7,
      cache_creation_input_tokens: 3,
      cache_read_input_tokens: 90,
      output_tokens: 20,
    };
    const stop_reason = cut ? 'max_tokens' : answer ? 'end_turn' : 'tool_use';
    return { id: fresh('msg'), type: 'message', role: 'assistant', content, stop_reason, usage };
  },
  events: (whole) => named(messageEvents(whole)),
};

const responses = {
  api: 'responses',
  path: '/v1/responses',
  schema: only({
    ...common,
    max_output_tokens: z.int().min(16),
    store: z.literal(false),
    input: z.array(
      z.union([
        only({ role: z.enum(['system', 'user', 'assistant']), content: z.string() }),
        typed('function_call_output', { call_id: text, output: z.string() }),
        z.looseObject({ type: z.enum(['reasoning', 'message', 'function_call']) }),
      ]),
    ),
    // `strict` would refuse a schema with optional fields.
    tools: z
      .array(
        typed('function', {
          name: text,
          description: text,
          parameters: objectSchema,
          strict: z.literal(false),
        }),
      )
      .optional(),
    text: only({
      format: typed('json_schema', { name: text, schema: objectSchema, strict: z.literal(false) }),
    }).optional(),
  }),
  check({ input }, sent) {
    const ids = (wanted) => input.filter(({ type }) => type === wanted).map(({ call_id }) => call_id);
    assert.deepEqual(
      ids('function_call_output'),
      ids('function_call'),
      'each function call needs its output',
    );
    for (const id of ids('function_call')) {
      const turn = sent.get(id) ?? assert.fail('no such call');
      const start = input.findIndex((item) => item.id === turn[0].id);
      assert.deepEqual(
        input.slice(start, start + turn.length),
        turn,
        'a call came without its reasoning item',
      );
    }
  },
  reply(_, { answer, calls = [], cut }, sent) {
    const said = (phase, words) => ({
      ...{ type: 'message', id: fresh('msg'), role: 'assistant', status: 'completed', phase },
      content: [{ type: 'output_text', text: textOf(words), annotations: [] }],
    });
    const output = [
      { type: 'reasoning', id: fresh('rs'), summary: [], encrypted_content: fresh('secret') },
      said('commentary', 'One moment.'),
      ...(answer ? [said('final_answer', answer)] : []),
      ...calls.map(({ name, arguments: args }) => {
        return {
          type: 'function_call',
          id: fresh('fc'),
          call_id: fresh('call'),
          name,
          arguments: textOf(args),
        };
      }),
    ];
    for (const { call_id } of output) sent.set(call_id, output);
    const usage = { input_tokens: 100, output_tokens: 20, total_tokens: 120 };
    return { id: fresh('resp'), object: 'response', status: cut ? 'incomplete' : 'completed', output, usage };
  },
  events: (whole) => named(responseEvents(whole)),
};

/**
 * A server of chat completions with fields of its own. `pieces` is how a stream sends the message's, and `everyTurn`
 * is one that any turn of the model's must have.
 */
const chat = ({ onMessage = () => ({}), onCall = () => ({}), pieces = () => [], everyTurn }) => ({
  path: '/v1/chat/completions',
  schema: z.looseObject({
    ...common,
    messages: z.array(z.looseObject({})),
    tools: z.array(z.object({ function: z.object({ parameters: objectSchema }) })).optional(),
    response_format: z.object({ json_schema: z.object({ schema: objectSchema }) }).optional(),
  }),
  check({ messages }, sent) {
    const ids = messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
    assert.deepEqual(
      messages.flatMap(({ tool_call_id }) => tool_call_id ?? []),
      ids,
      'each call needs its result',
    );
    for (const message of messages.filter(({ role }) => role === 'assistant')) {
      if (message.tool_calls)
        assert.deepEqual(message, sent.get(message.tool_calls[0].id), 'the turn was modified');
      else only({ role: text, content: text, ...(everyTurn && { [everyTurn]: text }) }).parse(message);
    }
  },
  reply(_, { answer, calls, cut }, sent) {
    const tool_calls = calls?.map(({ name, arguments: args }, index) => ({
      ...{ id: `functions.${name}:${sent.size}${index}`, type: 'function', ...onCall(index) },
      function: { name, arguments: textOf(args) },
    }));
    const message = {
      role: 'assistant',
      content: answer ? textOf(answer) : null,
      ...onMessage(),
      tool_calls,
    };
    if (calls) sent.set(tool_calls[0].id, message);
    const finish_reason = cut ? 'length' : calls ? 'tool_calls' : 'stop';
    return {
      choices: [{ index: 0, message: { ...message, refusal: null, annotations: [] }, finish_reason }],
      // Gemini's total has the reasoning, and its count of the completion has not.
      usage: { prompt_tokens: 100, completion_tokens: 15, total_tokens: 120 },
    };
  },
  events({ choices: [{ message, finish_reason }], usage }) {
    const deltas = [
      { role: 'assistant' },
      ...pieces(message),
      ...halves(message.content ?? '').map((content) => ({ content, reasoning_content: null })),
      ...(message.tool_calls ?? []).map((call, index) => ({ tool_calls: [{ index, ...call }] })),
    ];
    return [
      ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
      { choices: [{ index: 0, delta: {}, finish_reason }] },
      { choices: [], usage },
    ].map((chunk) => `data: ${JSON.stringify({ id: 'chatcmpl-1', ...chunk })}\n\n`);
  },
});

const SERVERS = {
  messages,
  responses,
  plain: chat({}),
  deepseek: chat({
    onMessage: () => ({ reasoning_content: fresh('Let me see') }),
    pieces: (message) => halves(message.reasoning_content).map((piece) => ({ reasoning_content: piece })),
    everyTurn: 'reasoning_content',
  }),
  gemini: chat({
    onCall: (index) => index === 0 && { extra_content: { google: { thought_signature: fresh('signed') } } },
  }),
  openrouter: chat({
    onMessage: () => ({
      reasoning: 'Let me see.',
      reasoning_details: [
        { type: 'reasoning.text', index: 0, text: 'Let me see.', signature: fresh('signed') },
        { type: 'reasoning.encrypted', index: 0, data: fresh('secret') },
        { type: 'reasoning.encrypted', index: 0, data: fresh('secret') },
      ],
    }),
    pieces: ({ reasoning_details: [{ text: whole, signature, ...head }, ...rest] }) => [
      ...halves(whole).map((piece) => ({
        reasoning: piece,
        reasoning_details: [{ ...head, text: piece, signature: null }],
      })),
      { reasoning: null, reasoning_details: [{ ...head, signature }, ...rest] },
    ],
  }),
};

export const STRICT_MODELS = Object.keys(SERVERS);

/** `script(turn)` returns `{ answer }` or `{ calls }`, perhaps with `cut`. `model` is for `agentActivities`. */
export async function startStrictModel(kind, script) {
  const {
    api,
    path,
    headers = { authorization: 'Bearer key' },
    schema,
    check,
    reply,
    events,
  } = SERVERS[kind];
  const [requests, refused, sent] = [[], [], new Map()];
  const { server, url } = await listen({}, async (incoming, outgoing) => {
    const request = await json(incoming);
    const send = (status, body) =>
      outgoing.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    try {
      assert.equal(incoming.url, path);
      for (const [name, value] of Object.entries(headers)) assert.equal(incoming.headers[name], value);
      schema.parse(request);
      check(request, sent);
    } catch ({ message }) {
      refused.push(message);
      return send(400, { error: { type: 'invalid_request_error', message: message.split('\n')[0] } });
    }
    const whole = reply(request, script(requests.push(request)), sent);
    if (!request.stream) return send(200, whole);
    outgoing.writeHead(200, { 'content-type': 'text/event-stream' }).end(events(whole).join(''));
  });
  onTestFinished(() => server.close().closeAllConnections());
  return { model: { api, baseUrl: `${url}/v1`, name: 'thinker', apiKey: 'key' }, requests, refused };
}
