import { once } from 'node:events';
import OpenAI from 'openai';
import { createInvoker, toolFailureOf } from 'saga-chaos/activity';
import { startScriptedModel } from 'saga-chaos/harness';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { createSidecar } from '../../dist/chaos/run/sidecar.js';
import { deferred } from '../../dist/chaos/core/wait.js';
import { commandIn } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';
import { mcpService, service } from '../support/tool-servers.ts';

const { cli } = commandIn(scratchFolder());
const model = await startScriptedModel();
afterAll(() => model.close());

async function before(url, faults, options) {
  const server = createSidecar(new URL(url), { faults, seed: 1, log() {}, ...options });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(new URL(url), { port: server.address().port }).href;
}

const DATA = { score: 0.9, name: 'Ada' };

test.each([
  ['http-429.seconds', 429, /Too many/, 0],
  ['http-500', 500, /error/, 0],
  ['http-503', 503, /unavailable/, 0],
  ['http-504', 504, /^<html>[^]{13987}<\/html>$/, 1],
  ['malformed-json', 200, /^{saga-chaos-drift, "score"/, 1],
  ['truncated-json', 200, /^{"score":0.9,$/, 1],
  ['drift.type', 200, /"name":{"saga-chaos-drift":"Ada"}/, 1],
  ['drift.key', 200, /^{"saga-chaos-drift-score":0.9/, 1],
  ['drift-value', 200, /-987654321,"name":"saga-chaos-drift"/, 1],
  ['drift.word', 200, /"score":"High .*"name":"Ada"/, 1],
  ['invented-tool cut-stream dead-session', 200, /^{"score":0.9,"name":"Ada"}$/, 1],
])('a tool behind %s', async (faults, status, body, reached) => {
  const { url, requests } = await service([200, DATA]);
  const response = await fetch(await before(url, faults.split(' ')));
  expect([response.status, await response.text(), requests.length]).toEqual([
    status,
    expect.stringMatching(body),
    reached,
  ]);
});

test('the invoker reads both forms of Retry-After, and gives up on a stalled body', async () => {
  const { url } = await service([200, DATA]);
  const call = async (fault, deadlineMs = 60_000) =>
    createInvoker({ attempts: 1, deadlineMs })
      .invoke({ url: await before(url, [fault]), read: true })
      .catch(toolFailureOf);
  expect(await call('http-429.seconds')).toMatchObject({ retryAfterMs: 2000 });
  expect(await call('http-429.date')).toMatchObject({
    error: 'rate-limited',
    retryAfterMs: expect.any(Number),
  });
  expect(await call('stalled-body', 300)).toMatchObject({ error: 'timeout' });
});

describe.each([false, true])('a model (streamed: %s)', (stream) => {
  const earlier = { id: 'c1', type: 'function', function: { name: 'find', arguments: '{"q":"x"}' } };
  const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
  const ACTING = {
    messages: [
      { role: 'assistant', tool_calls: [earlier] },
      { role: 'tool', tool_call_id: 'c1', content: '{"n":7}' },
    ],
    tools: [
      {
        type: 'function',
        function: { name: 'pay', parameters: object({ n: { type: 'integer' }, note: { type: 'string' } }) },
      },
    ],
  };
  const JUDGING = {
    messages: [{ role: 'user', content: 'Is it good?' }],
    response_format: {
      type: 'json_schema',
      json_schema: { name: 'a', schema: object({ ok: { type: 'boolean' }, verdict: { enum: ['approve'] } }) },
    },
  };
  async function ask(faults, request) {
    const { completions } = new OpenAI({
      baseURL: await before(model.baseUrl, faults),
      apiKey: 'none',
      maxRetries: 0,
    }).chat;
    const body = { model: 'any', ...request };
    const { choices } = await (stream
      ? completions.stream(body).finalChatCompletion()
      : completions.create(body));
    const { content, tool_calls: [call] = [] } = choices[0].message;
    return content ?? `${call.function.name} ${call.function.arguments}`;
  }

  test.each([
    ['slow-stream', ACTING, 'pay {"n":7,"note":"scripted"}'],
    ['invented-tool', ACTING, 'no_such_tool {}'],
    ['repeated-tool-call', ACTING, 'find {"q":"x"}'],
    ['cut-arguments', ACTING, 'pay {"n":7,"note":"saga-chaos-drift'],
    ['drift.word', ACTING, 'pay {"n":"High (saga-chaos-drift)","note":"scripted"}'],
    ['invented-tool', JUDGING, '{"ok":true,"verdict":"approve"}'],
    ['endless-rejection', JUDGING, '{"ok":false,"verdict":"reject"}'],
  ])('behind %s', async (fault, request, expected) => {
    expect(await ask([fault], request)).toBe(expected);
  });

  test('is cut off, or refuses a transcript that a real one would', async () => {
    await expect(ask([stream ? 'cut-stream' : 'truncated-json'], JUDGING)).rejects.toThrow(
      /finish_reason|JSON/,
    );
    await expect(ask([], { messages: ACTING.messages.slice(0, 1) })).rejects.toThrow(
      'followed by its result',
    );
  });
});

test.each([false, true])(
  "an MCP server's results drift, and its sessions die (JSON replies: %s)",
  async (json) => {
    const { url } = await mcpService({ json });
    const call = async (fault) =>
      createInvoker({ attempts: 1, deadlineMs: 60_000 })
        .invoke({ url: await before(url, [fault]), mcp: 'score', read: true, body: { name: 'Ada' } })
        .catch(toolFailureOf);
    expect(await call('drift.word')).toEqual({ score: 'High (saga-chaos-drift)' });
    expect(await call('dead-session')).toMatchObject({ error: 'unavailable', status: 404 });
  },
);

test('with no fault, a stream passes as it comes, and ends with its caller', async () => {
  const ended = deferred();
  const { url } = await service((response) => {
    response
      .on('close', ended.resolve)
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .write('data: 1\n\n');
  });
  const response = await fetch(await before(url, ['cut-stream']), {
    headers: { accept: 'text/event-stream' },
  });
  const reader = response.body.getReader();
  expect(Buffer.from((await reader.read()).value).toString()).toBe('data: 1\n\n');
  await reader.cancel();
  await ended.promise;
});

test('a share of the requests on a path is hit, the same ones for the same seed', async () => {
  const { url } = await service([200]);
  async function statuses(seed, path = 'pay') {
    const at = await before(url, ['http-500=30%'], { seed, path: '/pay' });
    let seen = '';
    while (seen.length < 40) seen += String((await fetch(at + path, { method: 'HEAD' })).status)[0];
    return seen;
  }
  const first = await statuses(1);
  expect(first).toMatch(/^(2*5){6,18}2*$/);
  expect([await statuses(1), await statuses(1, 'ship')]).toEqual([first, '2'.repeat(40)]);
  expect(await statuses(2)).not.toBe(first);
});

describe('saga-chaos proxy', () => {
  test('says where it listens, logs each request without its query, and ends on SIGTERM', async () => {
    const { url, requests } = await service([200, DATA], (response) => response.destroy());
    const running = cli(['proxy', `${url}/v1`, '--fault', 'drift.word']);
    const [, own] = /Use (\S+) in place/.exec(await once(running.stderr, 'data'));
    const get = () => fetch(`${own}/score?key=secret`, { headers: { authorization: 'Bearer a' } });
    expect((await (await get()).json()).score).toContain('High');
    expect([requests[0].url, requests[0].headers.authorization, (await get()).status]).toEqual([
      '/v1/score?key=secret',
      'Bearer a',
      502,
    ]);
    running.kill('SIGTERM');
    const { exitCode, stdout } = await running;
    expect([exitCode, JSON.parse(stdout.split('\n')[0])]).toEqual([
      0,
      { method: 'GET', path: '/v1/score', fault: 'drift.word', status: 200 },
    ]);
  });

  test.each([
    [['models/v1'], 'http or https URL'],
    [[model.baseUrl, '--fault', 'http-505'], 'Did you mean "http-50'],
    [[model.baseUrl, '--fault', 'drift=0.1'], 'such as =10%'],
    [[model.baseUrl, '--port', new URL(model.baseUrl).port], 'EADDRINUSE'],
  ])('refuses %j', async (args, message) => {
    expect(await cli(['proxy', ...args])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(message),
    });
  });
});
