// What an agent's activity makes of each API's replies, one call at a time.
import { agentActivities } from 'saga-chaos/activity';
import { describe, expect, test } from 'vitest';
import { askModel } from '../support/ask-model.ts';
import { startStrictModel, STRICT_MODELS } from '../support/strict-models.ts';
import { service } from '../support/tool-servers.ts';

const RATE = { name: 'rate', arguments: '{}' };
const streamOf = (...events) => [
  200,
  events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''),
  { 'content-type': 'text/event-stream' },
];
const after = ({ toolCalls: [{ id, ...call }], native }) => ({
  messages: [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: 'Go.' },
    { role: 'assistant', content: null, tool_calls: [{ id, type: 'function', function: call }], native },
    { role: 'tool', tool_call_id: id, content: '1' },
  ],
});

/** A server that gives these replies, and a function that asks it. */
async function answering(api, ...replies) {
  const { url, requests } = await service(...replies);
  const ask = (options, more) => askModel({ api, baseUrl: url, name: 'thinker', ...options }, more);
  return { ask, requests, sent: () => JSON.parse(requests.at(-1).body) };
}

describe.each(STRICT_MODELS.filter((kind) => kind !== 'plain'))('%s', (kind) => {
  test('refuses a turn without its reasoning, and takes it with', async () => {
    const { model } = await startStrictModel(kind, () => ({ calls: [{ name: 'rate', arguments: {} }] }));
    const reply = await askModel(model);
    expect(await askModel(model, after({ ...reply, native: undefined }))).toMatchObject({ status: 400 });
    expect(await askModel(model, after(reply))).toMatchObject({ toolCalls: [RATE] });
  });

  test.each([false, true])(
    'leaves no reasoning in the history for an answer or a cut call (streamed: %s)',
    async (stream) => {
      const moves = [{ answer: { id: 1 } }, { calls: [{ name: 'rate', arguments: {} }], cut: true }];
      const { model } = await startStrictModel(kind, (turn) => moves[turn - 1]);
      expect([await askModel({ ...model, stream }), await askModel({ ...model, stream })]).toMatchObject([
        { content: '{"id":1}', toolCalls: [], cut: false, native: undefined },
        { cut: true, native: undefined },
      ]);
    },
  );
});

test.each([
  ['responses', { status: 'completed', output: [] }, { type: 'function_call', call_id: 'c', ...RATE }],
  [
    'messages',
    { stop_reason: 'end_turn', content: [] },
    { role: 'assistant', content: [{ type: 'tool_use', id: 'c', name: 'rate', input: {} }] },
  ],
])("%s is sent another model's turn without its reasoning", async (api, reply, expected) => {
  const { ask, sent } = await answering(api, [200, reply]);
  await ask(
    {},
    after({ toolCalls: [{ id: 'c', ...RATE }], native: { from: `${api} other`, data: ['secret'] } }),
  );
  expect((sent().input ?? sent().messages).at(-2)).toEqual(expected);
});

test("a response's reasoning that is only an id goes back only if the server stores it", async () => {
  const output = [
    { type: 'reasoning', id: 'rs_1', summary: [] },
    { type: 'function_call', id: 'fc_1', call_id: 'c', ...RATE },
  ];
  const { ask } = await answering('responses', [200, { status: 'completed', output }]);
  expect(await ask()).toMatchObject({ toolCalls: [{ id: 'c' }], native: undefined });
  expect(await ask({ parameters: { store: true } })).toMatchObject({ native: { data: output } });
});

const BEGUN = { type: 'message_start', message: {} };
const failed = (code) => ({ status: 'failed', output: [], error: { code, message: 'Sorry' } });

test.each([
  ['messages', 'an overload', [529, {}], 'unavailable'],
  [
    'messages',
    'an overload in a stream',
    streamOf(BEGUN, { type: 'error', error: { type: 'overloaded_error' } }),
    'unavailable',
  ],
  [
    'messages',
    'a stream that ends early',
    streamOf(BEGUN, { type: 'message_delta', delta: { stop_reason: 'end_turn' } }),
    'malformed',
  ],
  ['messages', 'a reply of another shape', [200, { content: 'Hello' }], 'malformed'],
  ['responses', 'a failed response', [200, failed('server_error')], 'unavailable'],
  [
    'responses',
    'a refused prompt',
    streamOf({ type: 'response.failed', response: failed('invalid_prompt') }),
    'refused',
  ],
  [
    'responses',
    'a limit in a stream',
    streamOf({ type: 'error', code: 'rate_limit_exceeded' }),
    'rate-limited',
  ],
  [
    'responses',
    'a stream that ends early',
    streamOf({ type: 'response.created', response: {} }),
    'malformed',
  ],
  ['responses', 'an unfinished response', [200, { status: 'queued', output: [] }], 'malformed'],
  [
    'chat-completions',
    'an error in a stream',
    streamOf({ error: { code: 502, message: 'Sorry' } }),
    'unavailable',
  ],
])('%s: %s is a failure, after one request', async (api, _, reply, error) => {
  const { ask, requests } = await answering(api, reply);
  expect([(await ask({ stream: reply.length > 2 })).error, requests.length]).toEqual([error, 1]);
});

test("a message's streamed arguments that are cut short are not repaired", async () => {
  const { ask } = await answering(
    'messages',
    streamOf(
      BEGUN,
      {
        type: 'content_block_start',
        index: 0,
        content_block: { type: 'tool_use', id: 'c', name: 'rate', input: {} },
      },
      { type: 'content_block_delta', index: 0, delta: { type: 'input_json_delta', partial_json: '{"a": 1' } },
      { type: 'message_delta', delta: { stop_reason: 'tool_use' } },
      { type: 'message_stop' },
    ),
  );
  const { toolCalls, tokens } = await ask({ stream: true });
  expect([JSON.parse(toolCalls[0].arguments), tokens]).toEqual(['{"a": 1', undefined]);
});

test.each([
  ['chat-completions', '/chat/completions'],
  ['responses', '/responses'],
  ['messages', '/v1/messages'],
])("%s is sent the model's headers and parameters", async (api, path) => {
  const { ask, requests, sent } = await answering(api, [400]);
  await ask({ headers: { 'x-beta': 'on' }, parameters: { temperature: 0, model: undefined } });
  expect([requests[0].url, requests[0].headers['x-beta'], sent().temperature, sent().model]).toEqual([
    path,
    'on',
    0,
    undefined,
  ]);
});

test('an unknown API is refused when the worker starts', () => {
  const models = { default: { api: 'anthropic', baseUrl: 'http://127.0.0.1', name: 'thinker' } };
  expect(() => agentActivities({ models })).toThrow(
    'one of chat-completions, responses, messages, not "anthropic"',
  );
});
