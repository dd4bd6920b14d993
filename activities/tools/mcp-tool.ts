import { ProtocolError } from '@modelcontextprotocol/client';
import type { CallToolResult } from '@modelcontextprotocol/client';
import type { Exchange } from './gateway.js';
import { connect } from './mcp-connection.js';
import { errorOfProtocol, errorOfResult } from './mcp-errors.js';
import type { IsRefusal } from './mcp-errors.js';

interface McpCall {
  name: string;
  body: unknown;
  meta: Record<string, string>;
  isRefusal?: IsRefusal;
}

function dataOf({ isError, structuredContent, content, _meta }: CallToolResult, call: McpCall): unknown {
  const text = content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
  if (isError) {
    const result = {
      text,
      structuredContent: structuredContent as Record<string, unknown> | undefined,
      _meta,
    };
    throw errorOfResult(call.name, result, call.isRefusal);
  }
  // Many servers have no `structuredContent`, and put their JSON in the text.
  return structuredContent ?? (/^\s*(\{\s*["}]|\[\s*[[{"\]])/.test(text) ? JSON.parse(text) : text);
}

/** Each attempt has a session of its own: the next may run on another worker, or after the session's death. */
export function mcpTool(url: URL, headers: Headers, call: McpCall): Exchange<unknown> {
  return async (bounded, signal) => {
    const connection = await connect({ url, headers, bounded, signal });
    try {
      const params = { name: call.name, arguments: call.body as Record<string, unknown>, _meta: call.meta };
      return dataOf(await connection.callTool(params), call);
    } catch (error) {
      throw error instanceof ProtocolError ? errorOfProtocol(error) : error;
    } finally {
      await connection.close();
    }
  };
}
