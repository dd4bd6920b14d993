// What an agent's activity sends to a model's server, and how long it waits.
import { Validator } from '@cfworker/json-schema';
import { agentActivities, createInvoker } from 'saga-chaos/activity';
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from 'undici';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { deferred } from '../../dist/chaos/core/wait.js';
import { askModel } from '../support/ask-model.ts';
import { startStrictModel } from '../support/strict-models.ts';
import { mcpService, service } from '../support/tool-servers.ts';

const APIS = ['chat-completions', 'responses', 'messages'];

test.each(APIS)('%s takes nothing from the environment, and its key follows no redirect', async (api) => {
  const other = await service([200]);
  const { url, requests } = await service([307, {}, { location: other.url }]);
  const debug = vi.spyOn(console, 'debug');
  onTestFinished(() => void (vi.unstubAllEnvs(), debug.mockRestore()));
  for (const maker of ['OPENAI', 'ANTHROPIC']) {
    for (const name of ['API_KEY', 'ADMIN_KEY', 'AUTH_TOKEN', 'ORG_ID', 'PROJECT_ID'])
      vi.stubEnv(`${maker}_${name}`, 'ambient');
    vi.stubEnv(`${maker}_CUSTOM_HEADERS`, 'Authorization: Bearer ambient\nX-Gateway: ambient');
    vi.stubEnv(`${maker}_BASE_URL`, other.url);
    vi.stubEnv(`${maker}_LOG`, 'debug');
  }
  for (const stream of [false, true])
    expect(await askModel({ api, baseUrl: url, name: 'thinker', apiKey: 'mine', stream })).toMatchObject({
      status: 307,
    });
  expect(requests.map(({ headers }) => headers.authorization ?? headers['x-api-key'])).toEqual(
    Array(2).fill(api === 'messages' ? 'mine' : 'Bearer mine'),
  );
  expect(JSON.stringify(requests)).not.toContain('ambient');
  expect([other.requests, debug.mock.calls]).toEqual([[], []]);
});

test('a key that cannot be sent is refused when the worker starts, and is not repeated', () => {
  const models = { default: { baseUrl: 'http://127.0.0.1', name: 'thinker', apiKey: 'sk-1\n2' } };
  expect(() => agentActivities({ models })).toThrow(
    /^The header "authorization" has a character that HTTP does not allow$/,
  );
});

test("only a call's own deadline ends it, and not the limits of fetch's dispatcher", async () => {
  const usual = getGlobalDispatcher();
  const impatient = new Agent({ headersTimeout: 1, bodyTimeout: 1 });
  const dispatched = vi.spyOn(impatient, 'dispatch');
  setGlobalDispatcher(impatient);
  onTestFinished(() => setGlobalDispatcher(usual));

  // The replies wait until a plain fetch, which began after the calls, has run into each limit.
  const held = deferred();
  const REPLY = JSON.stringify({ choices: [{ finish_reason: 'stop', message: { content: '1' } }] });
  const head = (response) => response.writeHead(200, { 'content-type': 'application/json' });
  const lateHead = await service((response) => held.promise.then(() => head(response).end(REPLY)));
  const lateBody = await service((response) => {
    head(response).write(' ');
    return held.promise.then(() => response.end(REPLY));
  });
  const mcp = await mcpService({
    json: true,
    score: () => held.promise.then(() => ({ content: [], structuredContent: { score: 1 } })),
  });
  const invoker = createInvoker({ deadlineMs: 3_600_000, attempts: 1 });
  const calls = Promise.allSettled([
    ...[lateHead, lateBody].flatMap(({ url }) => [
      askModel({ baseUrl: url, name: 'thinker' }, { deadlineMs: 3_600_000 }),
      invoker.invoke({ url, read: true }),
    ]),
    invoker.invoke({ url: mcp.url, mcp: 'score', read: true, body: { name: 'ada' } }),
  ]);
  await expect
    .poll(() => [lateHead.requests.length, lateBody.requests.length, mcp.calls.length])
    .toEqual([2, 2, 1]);
  expect(dispatched.mock.calls.length).toBeGreaterThanOrEqual(5);
  const limitOf = ({ url }) =>
    fetch(url)
      .then((reply) => reply.text())
      .catch(({ cause }) => cause.code);
  expect(await Promise.all([lateHead, lateBody].map(limitOf))).toEqual([
    'UND_ERR_HEADERS_TIMEOUT',
    'UND_ERR_BODY_TIMEOUT',
  ]);
  held.resolve();
  const [answer, data] = [{ content: '1' }, JSON.parse(REPLY)];
  expect((await calls).map(({ value }) => value)).toMatchObject([answer, data, answer, data, { score: 1 }]);
});

describe.each(['plain', 'responses', 'messages'])('%s', (kind) => {
  const card = z.object({ by: z.literal('card'), last4: z.string() }).meta({ id: `card-${kind}` });
  const payment = z.discriminatedUnion('by', [card, z.object({ by: z.literal('cash') })]);
  const tree = z.union([
    z.object({ leaf: z.int() }),
    z.object({
      get left() {
        return tree;
      },
    }),
  ]);
  const CARD = { by: 'card', last4: '4242' };

  test.each([
    ['a list', z.toJSONSchema(z.array(z.int())), false],
    ['a word', z.toJSONSchema(z.enum(['yes', 'no'])), false],
    ['a union', z.toJSONSchema(payment), false],
    ['a union that says it is an object', { type: 'object', ...z.toJSONSchema(payment) }, false],
    ['a record', z.toJSONSchema(z.record(z.string(), z.int())), kind !== 'messages'],
    ['an object', z.toJSONSchema(z.object({ payment })), kind !== 'messages'],
  ])('can be asked for %s', async (_, output, sent) => {
    const { model, requests, refused } = await startStrictModel(kind, () => ({ answer: 'Done.' }));
    expect([await askModel(model, { output }), refused]).toMatchObject([{ content: 'Done.' }, []]);
    expect(Boolean(requests[0].response_format ?? requests[0].text)).toBe(sent);
  });

  test.each([
    ['a union', payment, CARD, { by: 'card' }],
    ['a union that holds itself', tree, { left: { left: { leaf: 1 } } }, { left: { leaf: 'one' } }],
  ])('is offered a tool that takes %s, inside an object', async (_, schema, good, bad) => {
    const tools = [{ name: 'pay', description: 'Pays', parameters: z.toJSONSchema(schema) }];
    const { model, requests, refused } = await startStrictModel(kind, () => ({
      calls: [{ name: 'pay', arguments: { arguments: good } }],
    }));
    const { toolCalls, native } = await askModel(model, { tools });
    expect([refused, toolCalls]).toMatchObject([[], [{ name: 'pay', arguments: JSON.stringify(good) }]]);

    const [tool] = requests[0].tools;
    const offered = new Validator(tool.input_schema ?? (tool.function ?? tool).parameters, '2020-12');
    expect([good, bad].map((each) => offered.validate({ arguments: each }).valid)).toEqual([true, false]);

    // The stand-in refuses a turn that does not come back as it was given.
    const [{ id, ...call }] = toolCalls;
    const messages = [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'Go.' },
      { role: 'assistant', content: null, tool_calls: [{ id, type: 'function', function: call }], native },
      { role: 'tool', tool_call_id: id, content: '1' },
    ];
    await askModel(model, { tools, messages });
    expect([refused, requests.length]).toEqual([[], 2]);
  });

  test("may leave out the object around a union, and a plain tool's arguments are never unwrapped", async () => {
    const calls = [
      { name: 'pay', arguments: CARD },
      { name: 'run', arguments: { arguments: 1 } },
    ];
    const { model } = await startStrictModel(kind, () => ({ calls }));
    const tools = Object.entries({ pay: payment, run: z.record(z.string(), z.int()) }).map(
      ([name, schema]) => ({ name, description: name, parameters: z.toJSONSchema(schema) }),
    );
    const { toolCalls } = await askModel(model, { tools });
    expect(toolCalls.map((call) => JSON.parse(call.arguments))).toEqual([CARD, { arguments: 1 }]);
  });
});
