// What an agent's loop asks of its activities. These are in histories and saga records, so they only ever grow.
import type { JsonSchema } from './schema.js';

export const TOOL_DEADLINE_MS = 1500;

/** Where a tool is. The worker knows each service's address and credentials. */
export interface Endpoint {
  service: string;
  /** Follows the service's URL. */
  path?: string;
  /** @default 'POST' */
  method?: string;
  /** The tool's name, if the service is an MCP server. */
  mcp?: string;
  /** For one attempt, to the last byte. @default 1500 */
  deadlineMs?: number;
}

export interface ToolRequest extends Endpoint {
  agentCall: 'tool';
  agent: string;
  body: unknown;
  read?: boolean;
  result?: JsonSchema;
}

export interface ToolReply {
  data: unknown;
  attempts: number;
}

export interface ToolCall {
  id: string;
  type: 'function';
  function: { name: string; arguments: string };
}

/** A model's turn in its API's own form, with the reasoning and signatures that its server wants back unchanged. */
export interface NativeTurn {
  /** The API and the model. Any other would refuse it, and a worker's settings can change in mid-run. */
  from: string;
  data: unknown;
}

export type Message =
  | { role: 'system' | 'user'; content: string }
  | { role: 'assistant'; content: string | null; tool_calls?: ToolCall[]; native?: NativeTurn }
  | { role: 'tool'; content: string; tool_call_id: string };

export interface ModelRequest {
  agentCall: 'model';
  agent: string;
  model: string;
  messages: Message[];
  tools: { name: string; description: string; parameters: JsonSchema }[];
  output: JsonSchema;
  maxTokens: number;
  deadlineMs: number;
}

export interface ModelReply {
  content: string | null;
  toolCalls: (ToolCall['function'] & { id?: string })[];
  /** Goes into the transcript with the tool calls, if they are valid. */
  native?: NativeTurn;
  /** Goes into the transcript if the reply is withdrawn. It has nothing of the reply's. */
  placeholder?: NativeTurn;
  /** It was stopped before it had finished. */
  cut: boolean;
  /** Why it was cut, unless that was for its length. To ask again after a `final` one, such as a refusal, is no use. */
  stop?: { reason: string; final: boolean };
  /** Absent if the server does not count them. */
  tokens?: number;
  attempts: number;
}
