import type { Message, ModelReply, ModelRequest, ToolCall } from '../../workflows/agent/calls.js';
import { toolError } from '../../workflows/agent/tool-failure.js';

export interface ModelOptions {
  /** OpenAI's chat completions or Responses API, or Anthropic's Messages API. @default 'chat-completions' */
  api?: 'chat-completions' | 'responses' | 'messages';
  /** Of any server with that API, such as `https://api.openai.com/v1` or `https://api.anthropic.com`. */
  baseUrl: string;
  /** The server's name for the model. */
  name: string;
  apiKey?: string;
  /** Further headers of each request, such as `anthropic-beta`. */
  headers?: Record<string, string>;
  /** @default false */
  stream?: boolean;
  /** For chat completions. OpenAI's reasoning models know only the second. @default 'max_tokens' */
  tokenLimit?: 'max_tokens' | 'max_completion_tokens';
  /** Further fields of each request, such as `temperature`. An `undefined` removes one of ours. */
  parameters?: object;
}

export type AssistantMessage = Extract<Message, { role: 'assistant' }>;

export interface Turn extends Pick<ModelReply, 'content' | 'toolCalls' | 'cut' | 'tokens'> {
  /** The whole turn, if it has reasoning. Otherwise the transcript keeps only what passes the tools' schemas. */
  native?: unknown;
  /** What a withdrawn turn has to have. */
  placeholder?: unknown;
  /** The part of `tokens` that was input. */
  inputTokens?: number;
}

/** Asks for one turn. Any `native` in the request's messages is one that this API made, for this model. */
export type ModelApi = (model: ModelOptions, request: ModelRequest, bounded: typeof fetch) => Promise<Turn>;

/** A native turn's parts, with each tool call under the transcript's id, which differs if the model repeated one. */
export function withCallIds<Part extends { type?: unknown }>(
  parts: Part[],
  calls: ToolCall[],
  { type, field }: { type: string; field: string },
): Part[] {
  let next = 0;
  return parts.map((part) => (part.type === type ? { ...part, [field]: calls[next++]!.id } : part));
}

/** For an error that a server reports after its 200, in a stream or in the reply. */
export function lateError(error?: { code?: unknown; type?: unknown; message?: unknown } | null): Error {
  const kind = [error?.code, error?.type].filter(Boolean).join(' ');
  const detail = `${kind} ${String(error?.message)}`.slice(0, 300);
  if (/rate_limit|\b429\b/.test(kind)) return toolError({ error: 'rate-limited' }, detail);
  return toolError({ error: /invalid_|_policy/.test(kind) ? 'refused' : 'unavailable' }, detail);
}
