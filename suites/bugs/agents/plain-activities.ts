// The hand-written agent's activities, all correct. Bugs replace a part of them.
import { ApplicationFailure } from '@temporalio/common';
import OpenAI from 'openai';
import { z } from 'zod';
import type { Message, ToolCall } from '../../../workflows/agent/calls.js';
import type { Call, Qualifying } from './qualify.js';

export interface AgentParts {
  /** The model's client's own. */
  maxRetries: number;
  fetch: typeof fetch;
  coolDownMs(headers?: Headers): number | undefined;
  describe(status: number, body: string): string;
  parseArguments(text: string): unknown;
  readRating(reply: unknown): unknown;
  key(leadId: string, call: Call): string;
}

export const DEADLINE_MS = 1500;

const ARGUMENTS = { rate: z.object({}), notify: z.object({ score: z.number(), text: z.string() }) };
const TOOLS = Object.entries(ARGUMENTS).map(([name, schema]) => ({
  type: 'function' as const,
  function: { name, parameters: z.toJSONSchema(schema) },
}));
const SUMMARY = z.object({ summary: z.string() });
const VERDICT = z.object({ approved: z.boolean() });

/** A parser's message would quote the garbage. */
function checked<T>(read: () => T): T {
  try {
    return read();
  } catch {
    throw new Error('The reply was not valid');
  }
}

const SOUND: AgentParts = {
  maxRetries: 0,
  fetch: (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(DEADLINE_MS) }),
  coolDownMs(headers) {
    const value = headers?.get('retry-after');
    return value ? 1000 * Number(value) || Date.parse(value) - Date.now() : undefined;
  },
  describe: (status) => `The service answered ${status}`,
  parseArguments: (text) => JSON.parse(text) as unknown,
  readRating: (reply) => z.object({ score: z.number() }).parse(reply),
  key: (leadId) => `${leadId}/notify`,
};

export function plainActivities(
  { baseUrl, crm }: { baseUrl: string; crm: string },
  changes: Partial<AgentParts>,
): Qualifying {
  const parts = { ...SOUND, ...changes };
  const client = new OpenAI({
    baseURL: baseUrl,
    apiKey: 'none',
    maxRetries: parts.maxRetries,
    fetch: parts.fetch,
  });
  const failure = (status: number, headers: Headers | undefined, body: string): Error =>
    ApplicationFailure.create({
      message: parts.describe(status, body),
      nextRetryDelay: parts.coolDownMs(headers),
    });

  async function ask(
    messages: Message[],
    schema: z.ZodType,
    tools?: typeof TOOLS,
  ): Promise<OpenAI.ChatCompletionMessage> {
    const response_format = {
      type: 'json_schema' as const,
      json_schema: { name: 'answer', schema: z.toJSONSchema(schema) },
    };
    const { choices } = await client.chat.completions
      .create({ model: 'scripted', messages, tools, response_format })
      .catch((error: unknown) => {
        const { status, headers } = error as { status?: number; headers?: Headers };
        throw status ? failure(status, headers, '') : error;
      });
    return choices[0]!.message;
  }

  async function post<T>(path: string, body: object, read: (reply: unknown) => T, key = ''): Promise<T> {
    const response = await parts.fetch(crm + path, {
      method: 'POST',
      headers: { 'idempotency-key': key },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw failure(response.status, response.headers, text);
    return checked(() => read(JSON.parse(text)));
  }

  return {
    async think(messages) {
      const { content, tool_calls } = await ask(messages, SUMMARY, TOOLS);
      return checked(() => {
        if (!tool_calls) return { calls: [], ...SUMMARY.parse(JSON.parse(content!)) };
        const calls = (tool_calls as ToolCall[]).map((call) => ({
          ...call,
          input: ARGUMENTS[call.function.name as keyof typeof ARGUMENTS].parse(
            parts.parseArguments(call.function.arguments),
          ),
        }));
        return { calls };
      });
    },
    rate: (leadId) => post('/ratings', { leadId }, (reply) => parts.readRating(reply)),
    notify: (leadId, call) =>
      post('/notifications', { leadId, ...call.input }, () => ({ sent: 'yes' }), parts.key(leadId, call)),
    async review(summary) {
      const { content } = await ask([{ role: 'user', content: `Is this summary fair? ${summary}` }], VERDICT);
      return checked(() => VERDICT.parse(JSON.parse(content!)).approved);
    },
  };
}
