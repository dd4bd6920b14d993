import type { Message, ModelReply, ModelRequest, ToolCall } from '../../workflows/agent/calls.js';
import { plainLine } from '../tools/sanitize.js';
import { causeLine } from './model-errors.js';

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

export type Ending = Pick<ModelReply, 'cut' | 'stop'>;

export const FINISHED: Ending = { cut: false };
export const OUT_OF_TOKENS: Ending = { cut: true };

/** The server broke off, and may not do so the next time. */
export function interrupted(reason: string): Ending {
  return { cut: true, stop: { reason: plainLine(reason) ?? 'unknown', final: false } };
}

/** It would end in the same way if it were asked again. */
export function stoppedForGood(reason: string, explanation?: string | null): Ending {
  return { cut: true, stop: { reason: causeLine(reason, explanation) ?? reason, final: true } };
}

export interface Turn extends Pick<ModelReply, 'content' | 'toolCalls' | 'tokens'>, Ending {
  /** The whole turn, if it has reasoning. Otherwise the transcript keeps only what passes the tools' schemas. */
  native?: unknown;
  /** What a withdrawn turn has to have. */
  placeholder?: unknown;
  /** The part of `tokens` that was input. */
  inputTokens?: number;
}

/** Sends a request's body, and resolves to a reply that is a 2xx. */
export type Post = (body: object) => Promise<Response>;

export interface ModelApi {
  /** The path of its requests, given that of the `baseUrl` with no slash at its end. */
  path(base: string): string;
  headers(apiKey: string): Record<string, string>;
  /** Asks for one turn. Any `native` in the request's messages is one that this API made, for this model. */
  ask(model: ModelOptions, request: ModelRequest, post: Post): Promise<Turn>;
}

export const bearer: ModelApi['headers'] = (apiKey) => ({ authorization: `Bearer ${apiKey}` });

/** A native turn's parts, with each tool call under the transcript's id, which differs if the model repeated one. */
export function withCallIds<Part extends { type?: unknown }>(
  parts: Part[],
  calls: ToolCall[],
  { type, field }: { type: string; field: string },
): Part[] {
  let next = 0;
  return parts.map((part) => (part.type === type ? { ...part, [field]: calls[next++]!.id } : part));
}
