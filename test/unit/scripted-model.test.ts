// The makers' own clients drive the scripted model, so its replies have the forms that they read.
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { startScriptedModel } from 'saga-chaos/harness';
import { afterAll, describe, expect, test } from 'vitest';

const model = await startScriptedModel(({ messages }) =>
  messages.at(-1).content === 'Say no' ? { answer: 'no' } : undefined,
);
afterAll(() => model.close());
const openai = new OpenAI({ baseURL: model.baseUrl, apiKey: 'none', maxRetries: 0 });
const anthropic = new Anthropic({ baseURL: model.baseUrl.replace('/v1', ''), apiKey: 'none', maxRetries: 0 });

const PAYMENT = {
  type: 'object',
  properties: { to: { $ref: '#/$defs/Account' }, on: { type: 'string', format: 'date' } },
  required: ['to', 'on'],
  $defs: { Account: { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] } },
};
const FILLED = { to: { id: 7 }, on: '2030-01-01' };

describe.for([false, true])('streamed: %s', (streamed) => {
  const respond = (body) =>
    streamed
      ? openai.responses.stream({ model: 'any', ...body }).finalResponse()
      : openai.responses.create({ model: 'any', ...body });
  const message = (body) =>
    streamed
      ? anthropic.messages.stream({ model: 'any', max_tokens: 100, ...body }).finalMessage()
      : anthropic.messages.create({ model: 'any', max_tokens: 100, ...body });

  test('Responses calls the function that it is offered, and answers once a stored transcript has its result', async () => {
    const tools = [{ type: 'web_search' }, { type: 'function', name: 'pay', parameters: PAYMENT }];
    const first = await respond({ tools, input: '{"id":7}' });
    const [call] = first.output;
    expect([call.name, JSON.parse(call.arguments)]).toEqual(['pay', FILLED]);
    expect(first.usage.total_tokens).toBeGreaterThan(10);

    const input = [{ type: 'function_call_output', call_id: call.call_id, output: 'paid' }];
    const second = await respond({ tools, input, previous_response_id: first.id });
    expect(second.output[0].content[0].text).toBe('This is a scripted model.');
  });

  test('Messages does the same', async () => {
    const tools = [{ name: 'pay', input_schema: PAYMENT }];
    const asked = { role: 'user', content: '{"id":7}' };
    const { content, stop_reason } = await message({ tools, messages: [asked] });
    expect([stop_reason, content[0].name, content[0].input]).toEqual(['tool_use', 'pay', FILLED]);

    const result = {
      role: 'user',
      content: [{ type: 'tool_result', tool_use_id: content[0].id, content: 'paid' }],
    };
    const second = await message({ tools, messages: [asked, { role: 'assistant', content }, result] });
    expect([second.stop_reason, second.content[0].text]).toEqual(['end_turn', 'This is a scripted model.']);
  });

  test('one script serves both', async () => {
    expect((await respond({ input: 'Say no' })).output[0].content[0].text).toBe('no');
    expect((await message({ messages: [{ role: 'user', content: 'Say no' }] })).content[0].text).toBe('no');
  });
});

test('it keeps to a tool that is forced, and to the schema of an answer', async () => {
  const tools = ['find', 'pay'].map((name) => ({ type: 'function', name, parameters: { type: 'object' } }));
  const ask = (more) => openai.responses.create({ model: 'any', input: '{"id":7}', tools, ...more });
  expect((await ask({ tool_choice: { type: 'function', name: 'pay' } })).output[0].name).toBe('pay');
  const text = { format: { type: 'json_schema', name: 'payment', schema: PAYMENT } };
  expect(JSON.parse((await ask({ tool_choice: 'none', text })).output_text)).toEqual(FILLED);
});

test('a tool call with no result is refused, as a real model API does', async () => {
  const input = [{ type: 'function_call', call_id: 'c1', name: 'pay', arguments: '{}' }];
  await expect(openai.responses.create({ model: 'any', input })).rejects.toThrow('followed by its result');
});
