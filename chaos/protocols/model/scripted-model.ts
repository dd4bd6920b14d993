import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { z } from 'zod';
import { parseJson } from '../../core/parse-json.js';
import { listen } from '../../network/listen.js';
import { toEvents, tokensOf, type Completion } from './completion.js';
import { factsIn, fillSchema, type JsonSchema } from './fill-schema.js';

const schema = z.custom<JsonSchema>((value) => typeof value === 'object');
const requestSchema = z.object({
  model: z.string(),
  messages: z
    .array(
      z.object({
        role: z.enum(['system', 'developer', 'user', 'assistant', 'tool']),
        content: z
          .union([
            z.string(),
            z
              .array(z.object({ text: z.string() }))
              .transform((parts) => parts.map(({ text }) => text).join('')),
          ])
          .nullish(),
        tool_calls: z
          .array(
            z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) }),
          )
          .optional(),
        tool_call_id: z.string().optional(),
      }),
    )
    .min(1)
    .refine(
      (messages) =>
        messages
          .flatMap(({ tool_calls = [] }) => tool_calls)
          .every(({ id }) => messages.some((other) => other.tool_call_id === id)),
      'Each tool call must be followed by its result',
    ),
  tools: z
    .array(
      z.object({
        function: z.object({
          name: z.string(),
          description: z.string().optional(),
          parameters: schema.optional(),
        }),
      }),
    )
    .default([]),
  response_format: z.object({ json_schema: z.object({ schema }).optional() }).optional(),
  max_tokens: z.int().positive().optional(),
  max_completion_tokens: z.int().positive().optional(),
  stream: z.boolean().optional(),
  stream_options: z.object({ include_usage: z.boolean().optional() }).optional(),
});

export type ChatRequest = z.infer<typeof requestSchema>;

/** Strings are sent as they are, and anything else as JSON. */
export type Move = { answer: unknown } | { calls: { name: string; arguments: unknown }[] };

/** Returns nothing to make the `usual` move. */
export type Script = (request: ChatRequest, usual: Move) => Move | undefined | Promise<Move | undefined>;

export interface ScriptedModel {
  /** Ends in `/v1`. */
  baseUrl: string;
  name: 'scripted';
  close(): void;
}

/** Calls each tool once, in the order given, and then answers. */
function usualMove({ messages, tools, response_format }: ChatRequest): Move {
  const told = messages.filter(({ role }) => role === 'user' || role === 'tool');
  const facts = factsIn(told.map(({ content }) => parseJson(content ?? '')));
  const called = messages.flatMap(({ tool_calls = [] }) => tool_calls.map((call) => call.function.name));
  const next = tools.find((tool) => !called.includes(tool.function.name))?.function;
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

/** The usual reply to a request for a chat completion, if it is one. */
export function scriptedReply(data: unknown): { type: string; text: string } | undefined {
  const { data: request } = requestSchema.safeParse(data);
  return request && replyText(request, usualMove(request));
}

function replyText(request: ChatRequest, move: Move): { type: string; text: string } {
  const completion = complete(request, move);
  if (!request.stream) return { type: 'application/json', text: JSON.stringify(completion) };
  if (!request.stream_options?.include_usage) delete completion.usage;
  return { type: 'text/event-stream; charset=utf-8', text: toEvents(completion).join('') };
}

/** No model at all, but a script behind OpenAI's wire format, on a free loopback port. It needs no key. */
export async function startScriptedModel(script?: Script): Promise<ScriptedModel> {
  const server = createServer((incoming, response) => {
    const send = (status: number, body: object): void =>
      void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));

    async function answer(): Promise<void> {
      if (incoming.url !== '/v1/chat/completions')
        return send(404, { error: { message: 'There is only /v1/chat/completions' } });
      const { data: request, error } = requestSchema.safeParse(await json(incoming).catch(() => undefined));
      if (error)
        return send(400, { error: { type: 'invalid_request_error', message: z.prettifyError(error) } });

      const usual = usualMove(request);
      const { type, text } = replyText(request, (await script?.(request, usual)) ?? usual);
      response.writeHead(200, { 'content-type': type }).end(text);
    }
    answer().catch((error: unknown) =>
      send(500, { error: { message: `The script failed: ${String(error)}` } }),
    );
  });
  const { host, port } = await listen(server);
  return {
    baseUrl: `http://${host}:${port}/v1`,
    name: 'scripted',
    close: () => server.close().closeAllConnections(),
  };
}
