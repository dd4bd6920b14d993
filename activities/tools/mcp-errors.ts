// MCP has no word for "refused, and nothing was done". A server reports whatever a tool throws in one way, a
// time-out after the effect included. So an error is final only where something shows that it is.
import { CallError } from './call-error.js';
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

/** How the official SDKs' servers word it. The name rules out an error from a tool that this one called. */
function neverRan(tool: string, text: string): boolean {
  const prefix = `MCP error ${INVALID_PARAMS}: `;
  const invalid = `Input validation error: Invalid arguments for tool ${tool}:`;
  return [
    `${prefix}Tool ${tool} not found`,
    `${prefix}Tool ${tool} disabled`,
    prefix + invalid,
    invalid,
  ].some((words) => text.startsWith(words));
}

export function errorOfResult(tool: string, result: McpErrorResult, isRefusal = marked): Error {
  const { text } = result;
  const reason = plainLine(text);
  return new CallError(
    { error: neverRan(tool, text) || isRefusal(result) ? 'refused' : 'tool-error', reason },
    reason ? undefined : text,
  );
}

/** For a JSON-RPC error. */
export function errorOfProtocol({ code, message }: { code: number; message: string }): Error {
  if (code !== INVALID_PARAMS && code !== METHOD_NOT_FOUND)
    return new CallError({ error: 'unavailable' }, message);
  // The SDK's server also says "invalid params" of a result that it finds invalid, when the tool has run.
  const ran = /Invalid tools\/call result|Output validation error|structured content/i.test(message);
  return new CallError({ error: ran ? 'malformed' : 'refused' }, message);
}
