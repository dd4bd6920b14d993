// MCP has no word for "refused, and nothing was done". A server reports whatever a tool throws in one way, a
// time-out after the effect included. So an error is final only where something shows that it is.
import { toolError } from '../../workflows/agent/tool-failure.js';
import { plainLine } from './sanitize.js';

/** An MCP tool's result that has `isError`. */
export interface McpErrorResult {
  /** Its text parts, one to a line. */
  text: string;
  structuredContent?: Record<string, unknown>;
  _meta?: Record<string, unknown>;
}

export type IsRefusal = (result: McpErrorResult) => boolean;

const METHOD_NOT_FOUND = -32601;
const INVALID_PARAMS = -32602;

const marked: IsRefusal = ({ _meta }) => _meta?.refused === true;

/** How the official SDK's server words it. The name rules out an error from a tool that this one called. */
function neverRan(tool: string, text: string): boolean {
  return [
    `Tool ${tool} not found`,
    `Tool ${tool} disabled`,
    `Input validation error: Invalid arguments for tool ${tool}:`,
  ].some((words) => text.startsWith(`MCP error ${INVALID_PARAMS}: ${words}`));
}

export function errorOfResult(tool: string, result: McpErrorResult, isRefusal = marked): Error {
  const { text } = result;
  const reason = plainLine(text);
  return toolError(
    { error: neverRan(tool, text) || isRefusal(result) ? 'refused' : 'tool-error', reason },
    reason ? undefined : text.slice(0, 300),
  );
}

/** For a JSON-RPC error. */
export function errorOfProtocol({ code, message }: { code: number; message: string }): Error {
  const detail = message.slice(0, 300);
  if (code !== INVALID_PARAMS && code !== METHOD_NOT_FOUND)
    return toolError({ error: 'unavailable' }, detail);
  // The SDK's server also says "invalid params" of a result that it finds invalid, when the tool has run.
  const ran = /Invalid tools\/call result|Output validation error|structured content/.test(message);
  return toolError({ error: ran ? 'malformed' : 'refused' }, detail);
}
