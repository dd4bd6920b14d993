import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import {
  requestSchema,
  type ChatRequest,
  type JsonSchema,
  type Move,
  type Script,
} from '../../core/model-script.js';
import { parseJson } from '../../core/parse-json.js';
import { listen } from '../../network/listen.js';
import type { Reply, Request } from '../http/exchange.js';
import { tokensOf, type Completion } from './completion.js';
import { factsIn, fillSchema } from './fill-schema.js';
import { modelCallOf } from './model-call.js';

export interface ScriptedModel {
  /** Ends in `/v1`. */
  baseUrl: string;
  name: 'scripted';
  close(): void;
}

/** Calls each tool once, in the order given, and then answers. */
function usualMove({ messages, tools, tool_choice, response_format }: ChatRequest): Move {
  const told = messages.filter(({ role }) => role === 'user' || role === 'tool');
  const facts = factsIn(told.map(({ content }) => parseJson(content ?? '')));
  const called = messages.flatMap(({ tool_calls = [] }) => tool_calls.map((call) => call.function.name));
  const forced = typeof tool_choice === 'object' && tool_choice?.function?.name;
  const allowed = tools.flatMap((tool) =>
    tool_choice !== 'none' && (!forced || tool.function.name === forced) ? tool.function : [],
  );
  const next =
    allowed.find(({ name }) => !called.includes(name)) ??
    (forced || tool_choice === 'required' ? allowed.at(-1) : undefined);
  if (next)
    return {
      calls: [{ name: next.name, arguments: fillSchema(next.parameters ?? { type: 'object' }, facts) }],
    };

  const inPrompt = /schema: (\{.*\})$/.exec(messages[0]!.content ?? '')?.[1];
  const wanted = response_format?.json_schema?.schema ?? (inPrompt && (parseJson(inPrompt) as JsonSchema));
  return { answer: wanted ? fillSchema(wanted, facts) : 'This is a scripted model.' };
}

function complete(request: ChatRequest, move: Move): Completion {
  const limit = request.max_completion_tokens ?? request.max_tokens ?? Infinity;
  let [used, cut] = [0, false];
  const say = (value: unknown): string => {
    const tokens = tokensOf(typeof value === 'string' ? value : JSON.stringify(value));
    const said = tokens.slice(0, limit - used);
    [used, cut] = [used + said.length, cut || said.length < tokens.length];
    return said.join('');
  };
  const message =
    'answer' in move
      ? { content: say(move.answer) }
      : {
          content: null,
          // Fresh ids, as from a real model: a key that is made of one does not survive a retry.
          tool_calls: move.calls.map(({ name, arguments: args }) => ({
            id: `call_${randomUUID().slice(0, 8)}`,
            type: 'function' as const,
            function: { name, arguments: say(args) },
          })),
        };
  const prompt = tokensOf(JSON.stringify([request.messages, request.tools])).length;
  const reason = cut ? 'length' : 'answer' in move ? 'stop' : 'tool_calls';
  return {
    id: `chatcmpl-${randomUUID()}`,
    object: 'chat.completion',
    created: Math.floor(Date.now() / 1000),
    model: 'scripted',
    choices: [{ index: 0, message: { role: 'assistant', ...message }, finish_reason: reason }],
    usage: { prompt_tokens: prompt, completion_tokens: used, total_tokens: prompt + used },
  };
}

const json = (status: number, body: object): Reply => ({
  status,
  headers: { 'content-type': 'application/json' },
  body: Buffer.from(JSON.stringify(body)),
});

/** Answers the calls of any model API. It keeps the transcripts that a request may name in place of sending them. */
export function scriptedModel(script?: Script): (request: Request) => Promise<Reply> {
  const stored = new Map<string, unknown[]>();
  return async (given) => {
    const call = modelCallOf(given);
    if (!call) return json(404, { error: { message: `${given.path} is no call of a model API` } });
    const { api, continues } = call;
    const body = Object(parseJson(given.body)) as { stream?: boolean };
    const chat = api.asChat(body) as { messages?: unknown[] };
    const messages = continues ? [...(stored.get(continues) ?? []), ...chat.messages!] : chat.messages;
    const { data: request, error } = requestSchema.safeParse({ ...chat, messages });
    if (error)
      return json(400, { error: { type: 'invalid_request_error', message: z.prettifyError(error) } });

    const usual = usualMove(request);
    const completion = complete(request, (await script?.(request, usual)) ?? usual);
    const reply = api.fromChat(completion, body) as object;
    const { storedAs } = api.readReply(reply) ?? {};
    for (const name of [storedAs ?? [], continues?.startsWith('conv_') ? continues : []].flat())
      stored.set(name, [...messages!, completion.choices[0].message]);
    if (!body.stream) return json(200, reply);
    const headers = { 'content-type': 'text/event-stream; charset=utf-8' };
    return { status: 200, headers, body: Buffer.from(api.toEvents(reply).join('')) };
  };
}

/** No model at all, but a script behind the model APIs' wire formats, on a free loopback port. It needs no key. */
export async function startScriptedModel(script?: Script): Promise<ScriptedModel> {
  const answer = scriptedModel(script);
  const server = createServer((incoming, response) => {
    const { method = '', url: path = '', headers } = incoming;
    void buffer(incoming)
      .then((body) => answer({ method, path, headers, body }))
      .catch((error: unknown) => json(500, { error: { message: `The script failed: ${String(error)}` } }))
      .then(({ status, headers, body }) => response.writeHead(status, headers).end(body));
  });
  const { host, port } = await listen(server);
  return {
    baseUrl: `http://${host}:${port}/v1`,
    name: 'scripted',
    close: () => server.close().closeAllConnections(),
  };
}
