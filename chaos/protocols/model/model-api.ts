import type { Completion } from './completion.js';

export interface ToolCall {
  name: string;
  /** JSON, unless it was cut. */
  arguments: string;
  /** The group of tools that the name belongs to. */
  namespace?: string;
}

export interface ModelRequest {
  /** All that the model is told. */
  context: unknown;
  /** The part of that which the model said itself. */
  own: unknown[];
  lastCall?: ToolCall;
  /** The `storedAs` of a transcript that the server keeps, and that this adds to. */
  continues?: string;
}

export interface ModelMessage {
  /** All that the model said, in the API's own form. */
  content: unknown;
  firstCall?: ToolCall;
  tokens?: number;
  /** It failed, is still queued, or broke off. */
  unfinished?: boolean;
  storedAs?: string;
}

/** One model API on the wire. `Body` is a reply that is not streamed. Whatever a method does not change, it keeps. */
export interface ModelApi<Body = unknown> {
  /** How the path ends. Gateways put their own prefixes before it. */
  path: string;
  /** Nothing, if the body has another shape: a user's own service may have the same path. */
  readRequest(request: object): ModelRequest | undefined;
  readReply(body: Body): ModelMessage | undefined;
  /** Changes each text, and each tool call's arguments. */
  mapTexts(body: Body, change: (text: string) => string): Body;
  /** Makes this the reply's only tool call, under an id that the transcript does not have. */
  withCall(body: Body, call: ToolCall, streamed: boolean): Body;
  /** What the data of a stream's events adds up to, even if it broke off. */
  fromEvents(events: object[]): Body | undefined;
  toEvents(body: Body): string[];
  /** For the scripted model, which speaks chat completions: the request as one of those, and its reply in this API's form. */
  asChat(request: object): object;
  fromChat(completion: Completion, request: object): Body;
}
