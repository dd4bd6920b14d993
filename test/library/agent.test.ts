import { json } from 'node:stream/consumers';
import { agentActivities, refusal, startReconciler } from 'saga-chaos/activity';
import { startScriptedModel } from 'saga-chaos/harness';
import { defineAgent, resolveSaga } from 'saga-chaos/workflow';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { listen } from '../support/listen.ts';
import { gate, sagaBed } from '../support/saga-bed.ts';
import { serverHost } from '../support/servers.ts';
import { startStrictModel, STRICT_MODELS } from '../support/strict-models.ts';
import { mcpService, service } from '../support/tool-servers.ts';

const host = serverHost();
let bed, current, settings;

beforeAll(async () => {
  const model = await startScriptedModel((request, usual) =>
    current.model(current.asked.push(request), usual),
  );
  const bank = await listen({}, async (request, response) => {
    const call = {
      tool: request.url.slice(1),
      key: request.headers['idempotency-key'],
      body: await json(request),
      at: Date.now(),
    };
    current.tools.push(call);
    const nth = current.tools.filter(({ tool }) => tool === call.tool).length;
    const [status, body, headers] = (await current[call.tool]?.(nth)) ?? [200, { score: 0.9, id: 'ch_1' }];
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  host.onClose(() => (model.close(), bank.server.close().closeAllConnections()));
  settings = {
    models: { default: model, streamed: { ...model, stream: true } },
    services: { bank: bank.url },
    failuresToOpen: 1000,
    afterWrite: async (...given) => current.afterWrite?.(...given),
  };
  const usual = agentActivities(settings);
  // No test is about the tools' deadline, which a busy machine could miss.
  const patient = (request, context) =>
    (current.agents ?? usual).default({ ...request, deadlineMs: 60_000 }, context);
  bed = await sagaBed(host, { workflows: 'agent-workflows.ts', activities: { default: patient } });
});

/** `world` scripts the model, given its turn and its usual move, and each tool, given how often it was called. */
async function begin(world = {}, options = {}, workflow = 'paying') {
  current = { asked: [], tools: [], model() {}, ...world };
  const saga = await bed.start(workflow, world.steps, { options });
  return { ...saga, ...current, called: () => current.tools.map(({ tool }) => tool) };
}

async function run(...args) {
  const saga = await begin(...args);
  return { ...saga, result: await saga.handle.result() };
}

const calling = (...calls) => ({ calls: calls.map(([name, args]) => ({ name, arguments: args })) });
const CHARGE = ['charge', { amount: 1999, note: 'first' }];

test.each(['default', 'streamed'])(
  'each call of the model (%s) and of a tool is an activity of its own',
  async (model) => {
    const { result, handle, tools, calls, asked } = await run({}, { agent: { model } });
    expect(result.results.pay).toEqual({
      output: { id: 'ch_1' },
      results: { rate: { score: 0.9 }, charge: { id: 'ch_1' } },
      spent: { calls: 5, tokens: expect.toSatisfy((tokens) => tokens > 500 && tokens < 1000) },
    });
    expect([calls[0].input.paid, tools[1].body.amount, asked[0].stream ?? false]).toEqual([
      'ch_1',
      1999,
      model === 'streamed',
    ]);
    expect(JSON.stringify(asked)).not.toContain(tools[1].body.reference);
    const { events } = await handle.fetchHistory();
    expect(
      events.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? []),
    ).toEqual('pay.model pay.rate pay.model pay.charge pay.model act'.split(' '));
  },
);

test.each([
  ['an invented tool', calling(['constructor', { garbage: 1 }])],
  ['cut arguments', calling(['charge', '{"amount": 1999, "note": "garbage'])],
  ['another amount', calling(['charge', { amount: 1, note: 'garbage' }])],
  ['a good call beside a bad one', calling(['charge', { amount: 1999, note: 'garbage' }], ['rate', '[]'])],
  ['an answer before its tool', { answer: { id: 'garbage' } }],
  ['a reply that is cut off', calling(['charge', { amount: 1999, note: 'garbage'.repeat(1000) }])],
])('%s reaches neither a tool nor the transcript, and the model is asked again', async (_, move) => {
  const { result, called, asked, tools } = await run({ model: (turn) => (turn === 1 ? move : undefined) });
  expect([result.outcome, called()]).toEqual(['completed', ['rate', 'charge']]);
  expect(asked[1].messages.at(-1).content).toContain('Your reply was not used');
  expect(JSON.stringify([asked, tools])).not.toContain('garbage');
});

describe('a reasoning model', () => {
  const agentsOn = (model) => agentActivities({ ...settings, models: { default: model } });
  const moves = [
    calling(['garbage', {}]),
    calling(['rate', {}], CHARGE),
    { answer: { id: 'garbage' } },
    { answer: { id: 'ch_1' } },
  ];

  test.each(STRICT_MODELS.flatMap((kind) => [false, true].map((stream) => [kind, stream])))(
    'on %s (streamed: %s) gets its valid turns back as it gave them, and no others',
    async (kind, stream) => {
      const { model, requests, refused } = await startStrictModel(kind, (turn) => moves[turn - 1]);
      const { result, called } = await run({ agents: agentsOn({ ...model, stream }) });
      expect([refused, called()]).toEqual([[], ['rate', 'charge']]);
      expect(result.results.pay).toMatchObject({ output: { id: 'ch_1' }, spent: { calls: 6, tokens: 480 } });
      expect(JSON.stringify(requests)).not.toContain('garbage');
    },
  );

  test('that repeats an id or gives none has new ones, and keeps its reasoning', async () => {
    const reply = (message) => [200, { choices: [{ finish_reason: 'stop', message }] }];
    const call = (id, [name, args]) => ({ id, function: { name, arguments: JSON.stringify(args) } });
    const { url, requests } = await service(
      reply({ reasoning: 'first', tool_calls: [call('call00001', ['rate', {}])] }),
      reply({ reasoning: 'then', tool_calls: [call('call00001', CHARGE), call(undefined, ['rate', {}])] }),
      reply({ content: '{"id":"ch_1"}' }),
    );
    await run({ agents: agentsOn({ baseUrl: url, name: 'small' }) });
    const turns = JSON.parse(requests[2].body).messages.slice(2);
    expect(
      turns.map((turn) => turn.tool_call_id ?? [turn.reasoning, ...turn.tool_calls.map(({ id }) => id)]),
    ).toEqual([
      ...[['first', 'call00001'], 'call00001'],
      ...[['then', 'call00002', 'call00003'], 'call00002', 'call00003'],
    ]);
  });
});

test.each([
  ['fails, after all its attempts', undefined, 'failed', 3],
  ["is refused, if the service's isRefusal says so", ({ text }) => text === 'Timed out', 'refused', 1],
])('a write whose MCP tool throws %s', async (_, isRefusal, cause, runs) => {
  const { url, calls } = await mcpService({ score: () => Promise.reject(new Error('Timed out')) });
  const agents = agentActivities({
    ...settings,
    services: { ...settings.services, mcp: { url, isRefusal } },
  });
  const endpoint = { service: 'mcp', path: '', mcp: 'score', fixed: { name: 'ada' } };
  const { result, called } = await run({ agents }, { agent: { endpoint } });
  expect([result.failure.cause, calls.length, called()]).toEqual([cause, runs, ['rate', 'refund']]);
});

test('a write whose MCP handshake fails at first goes through, and its saga goes on', async () => {
  let failures = 2;
  const { url, calls } = await mcpService({
    score: () => ({ content: [], structuredContent: { id: 'ch_1' } }),
    before: (_, __, reply) => failures-- > 0 && reply.writeHead(404).end(),
  });
  const agents = agentActivities({ ...settings, services: { ...settings.services, mcp: url } });
  const endpoint = { service: 'mcp', path: '', mcp: 'score', fixed: { name: 'ada' } };
  const { result } = await run({ agents }, { agent: { endpoint } });
  expect([result.outcome, calls.length]).toEqual(['completed', 1]);
});

test('a tool that the model calls again, with other arguments, has no second effect', async () => {
  const moves = [
    calling(CHARGE),
    calling(['charge', { amount: 1999, note: 'second' }]),
    { answer: '```json\n{"id":"ch_1"}\n```' },
  ];
  const { result, called, asked } = await run({ model: (turn) => moves[turn - 1] });
  expect([result.outcome, called()]).toEqual(['completed', ['charge']]);
  expect(JSON.parse(asked[2].messages.at(-1).content)).toMatchObject({
    arguments: { note: 'first' },
    result: { id: 'ch_1' },
  });
});

test.each([
  ['an HTML page', [504, '<html>garbage</html>'], 'unavailable', 3],
  ['a drifted type', [200, { score: 'garbage' }], 'malformed', 3],
  ['a value that only a refinement forbids', [200, { score: 7, garbage: 1 }], 'malformed', 1],
])(
  'a read that gives %s is a short failure to the model, and is not made again',
  async (_, reply, error, attempts) => {
    const { result, asked, called } = await run({
      rate: () => reply,
      model: (turn) => (turn === 2 ? calling(['rate', {}]) : undefined),
    });
    expect(JSON.parse(asked[1].messages.at(-1).content)).toMatchObject({ error, action: expect.any(String) });
    expect([result.outcome, called()]).toEqual(['completed', [...Array(attempts).fill('rate'), 'charge']]);
    expect(JSON.stringify([asked, result])).not.toContain('garbage');
  },
);

test("afterWrite hears of each write and undo, with the saga's budget, and is retried with them", async () => {
  const heard = [];
  const afterWrite = ({ agent, tool, result }, cause) => {
    if (heard.push({ name: `${agent}.${tool}`, result, ...cause }) === 1) throw new Error('no database');
  };
  const steps = { ship: () => Promise.reject(refusal('no')) };
  const { tools } = await run({ afterWrite, steps }, { budget: { calls: 10 } });
  expect(heard).toMatchObject([
    ...Array(2).fill({ name: 'pay.charge', result: { id: 'ch_1' }, key: tools[1].key, budget: { calls: 7 } }),
    { name: 'pay.undo', key: tools.at(-1).key },
  ]);
});

test.each([
  [{ name: 'pay.now', undo: null }, 'use letters, digits'],
  [{ name: 'pay' }, 'say `undo: null`'],
])('the definition %o is refused', (definition, message) => {
  expect(() => defineAgent(definition)).toThrow(message);
});

test.each([
  ['a tool with a reserved name', { read: 'undo' }, '"undo" cannot be a tool\'s name'],
  ['an operation that is no argument', { operation: 'sku' }, '"sku" is not one of its arguments'],
  ['a model that the worker lacks', { model: 'large' }, 'no "large" in its models, only: default'],
  ['a transcript past the limit', { instructions: 'x'.repeat(250_000) }, 'grew over 250 kB'],
])('an agent with %s fails with the cause, and charges nothing', async (_, agent, message) => {
  const { result, called } = await run({}, { agent });
  expect(result.failure.message).toContain(message);
  expect(called()).not.toContain('charge');
});

describe('the fallback', () => {
  const agent = { fallback: 'charging' };

  test('answers after three mistakes, and says why', async () => {
    const { result, asked, called } = await run(
      { model: (turn) => (turn === 1 ? calling(CHARGE) : { answer: { id: 'made up' } }) },
      { agent },
    );
    expect(result.results.pay).toMatchObject({
      output: { id: 'ch_1' },
      fallback: expect.stringContaining("give the charge's id"),
    });
    expect([asked.length, called()]).toEqual([4, ['charge']]);
  });

  test('answers for a model that is down, whose client does not retry, and lost attempts are paid for', async () => {
    const { result, asked } = await run({ model: () => Promise.reject(new Error('down')) }, { agent });
    expect([asked.length, result.results.pay.fallback]).toEqual([
      3,
      'the model failed: unavailable 500 The script failed: Error: down',
    ]);
    expect(result.results.pay.spent).toEqual({
      calls: 4,
      tokens: expect.toSatisfy((tokens) => tokens > 1500),
    });
  });

  const usage = { input_tokens: 90, output_tokens: 10 };
  const TOO_LONG = 'prompt is too long: 215000 tokens > 200000 maximum';
  test.each([
    [
      [200, { stop_reason: 'refusal', stop_details: { explanation: 'Not this.' }, content: [], usage }],
      { fallback: 'the model stopped: refusal: Not this.', spent: { calls: 2, tokens: 100 } },
      1,
    ],
    [
      [400, { error: { type: 'invalid_request_error', message: TOO_LONG } }],
      { fallback: `the model failed: refused 400 invalid_request_error: ${TOO_LONG}` },
      1,
    ],
    [
      [200, { stop_reason: 'pause_turn', content: [], usage }],
      { fallback: 'the model made 3 mistakes, the last: it was stopped early (pause_turn)' },
      3,
    ],
  ])("gives the server's cause for %j", async (reply, expected, asked) => {
    const { url, requests } = await service(reply);
    const models = { default: { api: 'messages', baseUrl: url, name: 'thinker' } };
    const { result } = await run({ agents: agentActivities({ ...settings, models }) }, { agent });
    expect([result.results.pay, requests.length]).toMatchObject([expected, asked]);
  });

  test("is no second layer of retries for a write, whose attempts keep their key and the service's cool-down", async () => {
    const charge = () => [429, {}, { 'retry-after': '1' }];
    const { result, tools, called } = await run({ charge, model: () => calling(CHARGE) }, { agent });
    expect([result.outcome, called()]).toEqual(['compensated', ['charge', 'charge', 'charge', 'refund']]);
    expect(new Set(tools.slice(0, 3).map(({ key }) => key)).size).toBe(1);
    expect([1, 2].map((index) => tools[index].at - tools[index - 1].at >= 990)).toEqual([true, true]);
  });

  test("repeats a write whose result was no good, with the model's key and arguments", async () => {
    const charge = (nth) => (nth === 1 ? [200, { id: 'garbage' }] : undefined);
    const { result, tools } = await run({ charge, model: () => calling(CHARGE) }, { agent });
    expect([result.outcome, tools.map(({ key, body }) => `${key} ${body.note}`)]).toEqual([
      'completed',
      Array(2).fill(`${tools[0].key} first`),
    ]);
  });

  test('cannot pass over a write that may have happened', async () => {
    const { result, called } = await run(
      { charge: () => [200, { id: 'garbage' }] },
      { agent: { fallback: 'idle', optional: true } },
    );
    expect(result.failure).toMatchObject({
      cause: 'failed',
      message: expect.stringContaining('did not see charge through'),
    });
    expect(called().at(-1)).toBe('refund');
  });

  test('may pass over one that the budget kept from being sent, and reads afresh', async () => {
    const { result, called } = await run(
      { model: () => calling(CHARGE), rate: (nth) => [200, { score: nth / 5 }] },
      { agent: { fallback: 'polling', optional: true, budget: { calls: 1 } } },
    );
    expect([result.failure.step, called()]).toEqual(['ship', ['rate', 'rate', 'rate', 'refund']]);
  });

  test('has ended all its calls before the agent is undone', async () => {
    const { called } = await run(
      { rate: () => [404, {}], charge: (nth) => (nth < 3 ? [503, {}] : undefined) },
      { agent: { fallback: 'hasty', budget: { calls: 0 } }, retryDelay: '200ms' },
    );
    expect(called().filter((tool) => tool !== 'rate')).toEqual(['charge', 'charge', 'charge', 'refund']);
  });

  test("has no turn after a business's refusal", async () => {
    const { result, called } = await run({ charge: () => [402, { error: 'card declined' }] }, { agent });
    expect(result.failure).toEqual({ cause: 'refused', step: 'pay', message: 'refused: 402: card declined' });
    expect(called()).toEqual(['rate', 'charge', 'refund']);
  });
});

describe('a budget', () => {
  test.each([
    [{ tokens: 100 }, 'tokens', 0],
    [{ calls: 2 }, 'calls', 1],
  ])("of an agent's own, %o, stops it before it is overdrawn", async (budget, what, turns) => {
    const { result, asked } = await run({}, { agent: { budget } });
    expect([result.failure.message, asked.length]).toEqual([
      `The agent pay gave up: its budget of ${what} was spent`,
      turns,
    ]);
  });

  test.each([
    [{ tokens: 0.5 }, 'tokens must be a whole number'],
    [{ deadline: 'soon' }, 'RFC 3339'],
  ])('of %o is refused', async (budget, message) => {
    const agent = defineAgent({ name: 'pay', undo: null });
    await expect(agent.run({}, { key: 'key', budget })).rejects.toThrow(message);
  });

  test.each([
    [{}, 5],
    [{ modelTimeout: '20m' }, 100],
    [{ endpoint: { deadlineMs: 600_000 } }, 50],
    [{ modelTimeout: '20m', budget: { time: '7m' } }, 7],
  ])('of time for an agent with %j is %i minutes', async (agent, minutes) => {
    const { events } = await (await run({}, { agent })).handle.fetchHistory();
    const first = events
      .map((event) => event.activityTaskScheduledEventAttributes)
      .find((scheduled) => scheduled?.activityType.name === 'pay.model');
    expect(Number(first.scheduleToCloseTimeout.seconds)).toBe(60 * minutes);
  });

  test('of time is not spent on a cool-down that would outlast it', async () => {
    const { result, called } = await run(
      { rate: () => [429, {}, { 'retry-after': '50' }] },
      { agent: { budget: { time: '45s' } }, attempts: 1 },
    );
    expect(result.failure.message).toMatch(/the service bank asked for a pause of \d+ s/);
    expect(called()).toEqual(['rate', 'refund']);
  });

  test('holds for agents that run side by side', async () => {
    const { result, asked, tools } = await run({}, { budget: { calls: 4 } }, 'sideBySide');
    expect(Object.values(result.results).map(({ fallback }) => fallback)).toEqual(
      Array(3).fill('its budget of calls was spent'),
    );
    expect(asked.length + tools.filter(({ body }) => body.note !== 'by rule').length).toBeLessThanOrEqual(4);
    expect(new Set(tools.flatMap(({ key }) => key ?? [])).size).toBe(3);
  });

  test('that is short only while others have set some aside is waited for', async () => {
    const { result } = await run({}, { budget: { tokens: 5000 } }, 'sideBySide');
    expect(Object.values(result.results).map(({ fallback }) => fallback)).toEqual(Array(3).fill(undefined));
  });

  test("is passed on to a saga's other steps, less what was spent", async () => {
    const { calls } = await run({}, { budget: { calls: 10, hops: 3 } });
    expect(calls[0].context.budget).toEqual({ calls: 5, hops: 2 });
  });

  test.each([
    [{ hops: 3 }, 'hops', 3],
    [{ tokens: 1000 }, 'tokens', expect.toSatisfy((turns) => turns > 1 && turns < 10)],
    [{ deadline: '2001-01-01T00:00:00Z' }, 'time', 0],
  ])('of %o ends a ring of agents', async (budget, what, turns) => {
    const { result, asked } = await run({}, { budget }, 'ring');
    expect([result.fallback, asked.length]).toEqual([expect.stringContaining(what), turns]);
  });
});

test("an operator's retry past the point of no return has a budget again, and repeats no write", async () => {
  const saga = await begin({}, { budget: { calls: 4 } }, 'committed');
  await expect.poll(async () => (await saga.record())?.status).toBe('needs-attention');
  await saga.handle.executeUpdate(resolveSaga, { args: ['retry'] });
  expect([(await saga.handle.result()).outcome, saga.called()]).toEqual([
    'completed',
    ['rate', 'charge', 'rate'],
  ]);
});

test('a cancellation in mid-thought undoes the agent, and calls on no fallback', async () => {
  const thinking = gate();
  const saga = await begin(
    { model: (turn) => (turn === 2 ? thinking.wait() : undefined) },
    { agent: { fallback: 'charging' } },
  );
  await thinking.reached;
  await saga.handle.cancel();
  thinking.open();
  expect((await saga.handle.result()).failure.cause).toBe('cancelled');
  expect(saga.called()).toEqual(['rate', 'refund']);
});

test('the reconciler undoes an agent whose workflow was terminated', async () => {
  const thinking = gate();
  const saga = await begin({ model: (turn) => (turn === 3 ? thinking.wait() : undefined) });
  await thinking.reached;
  await saga.handle.terminate();
  thinking.open();
  const reconciler = startReconciler({ ...bed, intervalMs: 50, idleMs: 1 });
  onTestFinished(() => reconciler.stop());
  await expect.poll(saga.called).toEqual(['rate', 'charge', 'refund']);
  const [, charge, refund] = saga.tools;
  expect([refund.body.reference, refund.key === charge.key]).toEqual([charge.body.reference, false]);
});
