import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { McpError } from '@modelcontextprotocol/sdk/types.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import type { Exchange } from './gateway.js';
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
  if (isError) throw errorOfResult(call.name, { text, structuredContent, _meta }, call.isRefusal);
  // Many servers have no `structuredContent`, and put their JSON in the text.
  return structuredContent ?? (/^\s*(\{\s*["}]|\[\s*[[{"\]])/.test(text) ? JSON.parse(text) : text);
}

/** Each attempt has a session of its own: the next may run on another worker, or after the session's death. */
export function mcpTool(url: URL, headers: Headers, call: McpCall): Exchange<unknown> {
  return async (bounded, signal) => {
    const transport = new StreamableHTTPClientTransport(url, {
      requestInit: { headers },
      // A GET would open a stream of notifications, which never ends. 405 says that there is none.
      fetch: (to, init) =>
        init?.method === 'GET' ? Promise.resolve(new Response(null, { status: 405 })) : bounded(to, init),
    });
    const client = new Client({ name: 'saga-chaos', version: '1' });
    // The SDK's own time-out of a minute would otherwise cut a longer deadline short.
    const options = { signal, timeout: 2 ** 31 - 1 };
    try {
      await client.connect(transport, options);
      const params = { name: call.name, arguments: call.body as Record<string, unknown>, _meta: call.meta };
      return dataOf((await client.callTool(params, undefined, options)) as CallToolResult, call);
    } catch (error) {
      throw error instanceof McpError && !signal.aborted ? errorOfProtocol(error) : error;
    } finally {
      await transport.terminateSession().catch(() => {});
      await client.close();
    }
  };
}
