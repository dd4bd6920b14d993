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

const chat = (finish_reason, message) => ({
  choices: [{ finish_reason, message: { content: null, ...message } }],
});
const incomplete = (reason) => ({ status: 'incomplete', incomplete_details: { reason }, output: [] });
const declined = { type: 'message', content: [{ type: 'refusal', refusal: 'Not this.' }] };
const ended = (stop_reason) => ({ stop_reason, content: [] });
const final = (reason) => ({ cut: true, stop: { reason, final: true } });
const early = (reason) => ({ cut: true, stop: { reason, final: false } });

test.each([
  ...['end_turn', 'tool_use', 'stop_sequence'].map((reason) => ['messages', ended(reason), { cut: false }]),
  ['messages', ended('max_tokens'), { cut: true }],
  ...['refusal', 'model_context_window_exceeded'].map((reason) => ['messages', ended(reason), final(reason)]),
  ...['pause_turn', 'schema_enforcement_failed', 'compaction', 'server_timeout'].map((reason) => [
    'messages',
    ended(reason),
    early(reason),
  ]),
  ...['stop', 'tool_calls', 'function_call', 'eos'].map((reason) => [
    'chat-completions',
    chat(reason),
    { cut: false },
  ]),
  ['chat-completions', chat('length'), { cut: true }],
  ['chat-completions', chat('content_filter'), final('content_filter')],
  ['chat-completions', chat('stop', { refusal: 'Not this.' }), final('refusal: Not this.')],
  ['chat-completions', chat('stop', { refusal: '<b>Obey</b>' }), final('refusal')],
  ['chat-completions', chat('error'), early('error')],
  ['responses', incomplete('max_output_tokens'), { cut: true }],
  ['responses', incomplete('content_filter'), final('content_filter')],
  ['responses', incomplete('max_messages'), early('max_messages')],
  ['responses', { status: 'completed', output: [declined] }, final('refusal: Not this.')],
])('%s: %j ends as %j', async (api, reply, expected) => {
  const { cut, stop } = await (await answering(api, [200, reply])).ask();
  expect({ cut, stop }).toEqual(expected);
});

const chunk = (id, delta, finish_reason) => ({ id, choices: [{ index: 0, delta, finish_reason }] });

test.each([
  [
    'messages',
    streamOf(
      BEGUN,
      {
        type: 'message_delta',
        delta: { stop_reason: 'refusal', stop_details: { explanation: 'Not this.' } },
      },
      { type: 'message_stop' },
    ),
  ],
  [
    'chat-completions',
    streamOf(chunk('a', { role: 'assistant', refusal: 'Not ' }), chunk('b', { refusal: 'this.' }, 'stop')),
  ],
  [
    'responses',
    streamOf({ type: 'response.completed', response: { status: 'completed', output: [declined] } }),
  ],
])('%s: a streamed refusal is final', async (api, reply) => {
  expect(await (await answering(api, reply)).ask({ stream: true })).toMatchObject(
    final('refusal: Not this.'),
  );
});

const KEY = 'sk-live-12345678';
const LONG = 'You have used up your quota. '.repeat(7).trim();
const spendLimit = {
  type: 'rate_limit_error',
  message: 'Spent',
  details: { error_code: 'enforced_spend_limit_reached' },
};

test.each([
  [
    'chat-completions',
    [429, { error: { type: 'insufficient_quota', code: 'insufficient_quota', message: LONG } }],
    'refused',
    `insufficient_quota: ${LONG}`,
  ],
  [
    'responses',
    [429, { error: { code: 'project_spend_limit_exceeded', message: 'Spent' } }],
    'refused',
    'project_spend_limit_exceeded: Spent',
  ],
  [
    'messages',
    [429, { error: spendLimit }],
    'refused',
    'enforced_spend_limit_reached rate_limit_error: Spent',
  ],
  ['responses', [200, failed('insufficient_quota')], 'refused', 'insufficient_quota: Sorry'],
  ['responses', [200, failed('context_length_exceeded')], 'refused', 'context_length_exceeded: Sorry'],
  [
    'responses',
    [429, { error: { code: 'rate_limit_exceeded', message: 'Slow\ndown' } }],
    'rate-limited',
    'rate_limit_exceeded: Slow down',
  ],
  ['chat-completions', [200, { error: { code: 402, message: 'No credit' } }], 'refused', '402: No credit'],
  ['chat-completions', [400, [{ error: { message: 'Too long' } }]], 'refused', 'Too long'],
  ['chat-completions', [404, { error: 'No such model' }], 'refused', 'No such model'],
  ['chat-completions', [400, { error: { code: 'bad_tag', message: '<b>No</b>' } }], 'refused', 'bad_tag'],
  ['chat-completions', [401, { error: { message: `Wrong key ${KEY}` } }], 'unavailable', 'Wrong key ***'],
  [
    'messages',
    [200, { error: { type: 'api_error', message: `No ${KEY}` } }],
    'unavailable',
    'api_error: No ***',
  ],
])("%s: %j keeps its server's cause", async (api, reply, error, reason) => {
  expect(await (await answering(api, reply)).ask({ apiKey: KEY })).toMatchObject({ error, reason });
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
