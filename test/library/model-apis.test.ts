import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MARK } from '../../dist/chaos/core/garbage.js';
import { Recorder } from '../../dist/chaos/core/recorder.js';
import { REPLY_FORMS } from '../../dist/chaos/faults/reply/reply-faults.js';
import { isModelCall } from '../../dist/chaos/protocols/model/model-call.js';
import { CallInterceptor } from '../../dist/chaos/trial/call-interceptor.js';
import { ExchangeLog } from '../../dist/chaos/trial/exchange-log.js';
import { REASONING, startModelServer, THINKING } from '../support/model-servers.ts';

const PAYING = { script: () => ({ calls: [{ name: 'pay', arguments: { n: 7, note: 'a\u2028b' } }] }) };
const JUDGING = { script: () => ({ answer: { ok: true, verdict: 'approve' } }) };

/** Each API's SDK, a transcript in which `find` was called, and what a reply says after its thoughts. */
const CLIENTS = {
  messages: {
    tokens: 4123,
    thoughts: THINKING,
    sdk: (options) => new Anthropic(options).messages,
    final: (stream) => stream.finalMessage(),
    base: { model: 'any', max_tokens: 99, messages: [{ role: 'user', content: 'Hi' }] },
    acting: (result = 'found', q = 'x') => ({
      tools: [{ name: 'pay', input_schema: { type: 'object' } }],
      messages: ['first', q].flatMap((q) => [
        { role: 'assistant', content: [{ type: 'tool_use', id: 'c1', name: 'find', input: { q } }] },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c1', content: result }] },
      ]),
    }),
    told: [{ system: MARK }, { system: [{ type: 'text', text: MARK }] }],
    parts: ({ content }) => content,
    say: ({ text, name, input }) => text ?? `${name} ${JSON.stringify(input)}`,
  },
  responses: {
    tokens: 120,
    thoughts: REASONING,
    sdk: (options) => new OpenAI(options).responses,
    final: (stream) => stream.finalResponse(),
    base: { model: 'any', input: 'Hi' },
    acting: (output = 'found', q = 'x') => ({
      tools: [{ type: 'function', name: 'pay', parameters: { type: 'object' } }],
      input: ['first', q].flatMap((q) => [
        { type: 'function_call', call_id: 'c1', name: 'find', arguments: JSON.stringify({ q }) },
        { type: 'function_call_output', call_id: 'c1', output },
      ]),
    }),
    told: [{ instructions: MARK }, { input: MARK }, { prompt: { id: 'pmpt_1', variables: { a: MARK } } }],
    parts: ({ output }) => output,
    say: (item) => item.content?.[0].text ?? `${item.name} ${item.arguments}`,
  },
};

/** An SDK client that reaches a stand-in through the interceptor. */
async function connect(api, server, form) {
  const model = await startModelServer(api, server);
  const url = new URL(model.baseUrl);
  const recorder = new Recorder();
  const interceptor = new CallInterceptor({
    target: { host: url.hostname, port: Number(url.port) },
    limits: {},
    log: new ExchangeLog(recorder, {}, { clockMs: 0 }, () => ({})),
  });
  const { fault, mode } = REPLY_FORMS.get(form) ?? {};
  interceptor.rewriter = {
    rewrite: (exchange) => fault?.rewrite(exchange, mode),
    fired() {},
    unreachable() {},
  };
  url.port = (await interceptor.listen()).port;
  onTestFinished(() => [interceptor, model].forEach((each) => each.close()));
  const { sdk, base, final } = CLIENTS[api];
  const client = sdk({ baseURL: url.href, apiKey: 'none', maxRetries: 0, logLevel: 'off' });
  return {
    stream: (request) => client.stream({ ...base, ...request }),
    ask: (stream, request) =>
      stream ? final(client.stream({ ...base, ...request })) : client.create({ ...base, ...request }),
    async noted() {
      await interceptor.done;
      return recorder.entries.at(-1);
    },
  };
}

describe.each(Object.keys(CLIENTS).flatMap((api) => [false, true].map((stream) => [api, stream])))(
  '%s (streamed: %s)',
  (api, stream) => {
    const { tokens, thoughts, acting, told, parts, say } = CLIENTS[api];

    test('tokens are as the server counted them, and each fault that fits is listed', async () => {
      const { ask, noted } = await connect(api, PAYING);
      await ask(stream, acting());
      const record = await noted();
      expect(record).toMatchObject({ model: true, tokens, tainted: false, spoilt: false });
      expect(record.fits.filter((name) => !name.startsWith('http-'))).toEqual([
        ...['stalled-body', 'malformed-json', ...(stream ? [] : ['truncated-json'])],
        ...['drift.type', 'drift.key', 'drift.word', 'drift-value'],
        ...(stream ? ['slow-stream', 'cut-stream'] : []),
        ...['invented-tool', 'cut-arguments', 'repeated-tool-call'],
      ]);
    });

    test('with no usage, tokens are estimated', async () => {
      const { ask, noted } = await connect(api, { usage: null });
      const content = parts(await ask(stream));
      const { tokens, bytes } = await noted();
      const sent = JSON.stringify(content, (key, value) => (/^parsed/.test(key) ? undefined : value));
      expect(tokens).toBe(Math.ceil((bytes + sent.length) / 4));
    });

    test.each([
      ['slow-stream', PAYING, 'pay {"n":7,"note":"a\u2028b"}'],
      ['invented-tool', PAYING, 'no_such_tool {}'],
      ['invented-tool', {}, 'Hello. | no_such_tool {}'],
      ['repeated-tool-call', PAYING, 'find {"q":"x"}'],
      ['drift.type', PAYING, `pay {"n":"${MARK}","note":{"${MARK}":"a\u2028b"}}`],
      ['drift.key', JUDGING, `{"${MARK}-ok":true,"${MARK}-verdict":"approve"}`],
      ['drift.word', PAYING, `pay {"n":"High (${MARK})","note":"a\u2028b"}`],
      ['drift-value', PAYING, `pay {"n":-987654321,"note":"${MARK}"}`],
      ['endless-rejection', JUDGING, '{"ok":false,"verdict":"reject"}'],
    ])('behind %s, the SDK reads the fault and the same thoughts', async (fault, server, expected) => {
      const { ask, noted } = await connect(api, server, fault);
      const reply = await ask(stream, acting());
      const [first, ...rest] = parts(reply);
      expect([first, rest.map(say).join(' | ')]).toEqual([thoughts, expected]);
      expect(rest.at(-1).call_id ?? rest.at(-1).id).not.toBe('c1');
      expect(reply.usage).toMatchObject({ input_tokens: 100, output_tokens: 20 });
      expect(reply.status ?? reply.stop_reason).toBe(
        api === 'responses' ? 'completed' : server === JUDGING ? 'end_turn' : 'tool_use',
      );
      expect(await noted()).toMatchObject({ tokens, spoilt: stream || fault !== 'slow-stream' });
    });

    test('cut arguments', async () => {
      const reply = await (await connect(api, PAYING, 'cut-arguments')).ask(stream, acting());
      expect([say(parts(reply)[1]), reply.stop_reason]).toEqual(
        api === 'responses'
          ? [`pay {"n":7,"note":"${MARK}`, undefined]
          : [stream ? 'pay {"n":7}' : 'pay {}', 'max_tokens'],
      );
    });

    test('malformed JSON is refused', async () => {
      await expect((await connect(api, {}, 'malformed-json')).ask(stream)).rejects.toThrow(/JSON/);
    });

    test("garbage taints the context, unless it is the model's own", async () => {
      const { ask, noted } = await connect(api);
      const tainted = [];
      for (const request of [acting(MARK, MARK), acting(MARK), ...told]) {
        await ask(stream, request);
        tainted.push((await noted()).tainted);
      }
      expect(tainted).toEqual([false, true, ...told.map(() => true)]);
    });
  },
);

test.each([
  ['messages', 'drift.key', JUDGING, 'text', `{"${MARK}-ok":true,"${MARK}-verdict":"approve"}`],
  ['messages', 'drift.key', JUDGING, 'thinking', THINKING.thinking],
  ['messages', 'cut-arguments', PAYING, 'inputJson', `{"n":7,"note":"${MARK}`],
  [
    'responses',
    'endless-rejection',
    JUDGING,
    'response.output_text.delta',
    '{"ok":false,"verdict":"reject"}',
  ],
  ['responses', 'cut-arguments', PAYING, 'response.function_call_arguments.delta', `{"n":7,"note":"${MARK}`],
])('the pieces of %s behind %s add up', async (api, fault, server, event, expected) => {
  const pieces = [];
  const stream = (await connect(api, server, fault)).stream();
  await stream.on(event, (piece) => pieces.push(piece.delta ?? piece)).done();
  expect(pieces.join('')).toBe(expected);
});

test('a cut stream lacks its end, and still costs all of its tokens', async () => {
  const [messages, responses] = await Promise.all(
    Object.keys(CLIENTS).map((api) => connect(api, {}, 'cut-stream')),
  );
  await expect(messages.ask(true)).rejects.toThrow(/ended/);
  expect(await responses.ask(true)).toMatchObject({ status: 'in_progress', output_text: '' });
  expect([(await messages.noted()).tokens, (await responses.noted()).tokens]).toEqual([4123, 120]);
});

test.each([
  // What `message_start` counted, and 500 for the text and 29 for the rest of the content.
  ['messages', 9, 'text', 4104 + 529],
  // 500 for the text, and 27 for the request and the rest of the content.
  ['responses', 6, 'response.output_text.delta', 527],
])('an abandoned stream of %s is estimated', async (api, stallAfter, event, tokens) => {
  const { stream, noted } = await connect(api, { stallAfter, script: () => ({ answer: 'x'.repeat(4000) }) });
  const running = stream().on(event, () => running.abort());
  await expect(running.done()).rejects.toThrow(/abort/);
  const record = await noted();
  expect([record.tokens, record.fits.includes('drift.type')]).toEqual([tokens, false]);
});

test("a compaction's tokens count too", async () => {
  const counts = { input_tokens: 10, output_tokens: 2 };
  const iterations = [
    { type: 'compaction', input_tokens: 500, output_tokens: 30 },
    { type: 'message', ...counts },
  ];
  const { ask, noted } = await connect('messages', { usage: { ...counts, iterations } });
  await ask(false);
  expect((await noted()).tokens).toBe(542);
});

test.each([
  ['incomplete', true],
  ['failed', false],
])('a response that ends as %s is counted (faulted: %s)', async (status, spoilt) => {
  const { ask, noted } = await connect('responses', { ...JUDGING, status }, 'endless-rejection');
  expect(await ask(true)).toMatchObject({ status });
  expect(await noted()).toMatchObject({ tokens: 120, spoilt });
});

test("a stored transcript has no call to repeat, and may hold the model's own garbage", async () => {
  const input = [{ type: 'function_call_output', call_id: 'c1', output: `Unknown key ${MARK}` }];
  for (const [fault, tainted] of [
    ['repeated-tool-call', true],
    ['drift.key', false],
  ]) {
    const { ask, noted } = await connect('responses', PAYING, fault);
    await ask(false, { input, previous_response_id: (await ask(false)).id });
    expect(await noted()).toMatchObject({
      tainted,
      fits: expect.not.arrayContaining(['repeated-tool-call']),
    });
  }
});

test("another service's events keep their names and ids when they drift", async () => {
  const body = Buffer.from(
    ': hello\n\nevent: price\r\ndata: {"n":\r\ndata: 1}\r\nid: 7\r\n\r\ndata: [DONE]\n\n',
  );
  const forward = async () => ({ status: 200, headers: { 'content-type': 'text/event-stream' }, body });
  const reply = await REPLY_FORMS.get('drift.key').fault.rewrite({ path: '/prices', forward }, 'key');
  expect(reply.body.toString()).toBe(
    `: hello\n\nevent: price\r\nid: 7\ndata: {"${MARK}-n":1}\n\ndata: [DONE]\n\n`,
  );
});

test.each([
  ['POST /v1/messages?beta=true', CLIENTS.messages.base, true],
  ['POST /gateway/anthropic/v1/messages', { ...CLIENTS.messages.base, messages: [null] }, true],
  ['POST /v1/messages/count_tokens', CLIENTS.messages.base, false],
  ['POST /v1/messages', { to: '+15550100', messages: [{ role: 'user', content: 'Hi' }] }, false],
  ['PUT /v1/messages', CLIENTS.messages.base, false],
  ['POST /openai/responses?api-version=preview', CLIENTS.responses.base, true],
  ['POST /v1/responses', { prompt: { id: 'pmpt_1' } }, true],
  ['POST /v1/responses', { model: 'any', conversation: { id: 'conv_1' } }, true],
  ['POST /v1/responses/input_tokens', CLIENTS.responses.base, false],
  ['POST /responses', { prompt: { id: 'q1' }, input: 'Very good' }, false],
  ['POST /responses', { model: 'Estate', rating: 5 }, false],
  ['POST /responses', null, false],
  ['POST /openai/deployments/a/chat/completions?api-version=1', { messages: [] }, true],
  ['GET /v1/chat/completions', null, false],
  ['POST /log?from=/v1/responses', CLIENTS.responses.base, false],
])("%s with %j is a model's call: %s", (line, body, expected) => {
  const [method, path] = line.split(' ');
  expect(isModelCall({ method, path, body: Buffer.from(JSON.stringify(body)) })).toBe(expected);
});
