import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { toolError } from '../../workflows/agent/tool-failure.js';
import type { Exchange } from './gateway.js';
import { plainLine } from './sanitize.js';

function dataOf({ isError, structuredContent, content }: CallToolResult): unknown {
  const text = content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
  if (isError) throw toolError({ error: 'refused', reason: plainLine(text) });
  // Many servers have no `structuredContent`, and put their JSON in the text.
  return structuredContent ?? (/^\s*(\{\s*["}]|\[\s*[[{"\]])/.test(text) ? JSON.parse(text) : text);
}

/** Each attempt has a session of its own: the next may run on another worker, or after the session's death. */
export function mcpTool(url: URL, name: string, headers: Headers, body: unknown): Exchange<unknown> {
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
    const key = headers.get('idempotency-key');
    try {
      await client.connect(transport, options);
      const call = {
        name,
        arguments: body as Record<string, unknown>,
        ...(key && { _meta: { 'idempotency-key': key } }),
      };
      return dataOf((await client.callTool(call, undefined, options)) as CallToolResult);
    } catch (error) {
      if (!(error instanceof McpError) || signal.aborted) throw error;
      const final = [ErrorCode.InvalidParams, ErrorCode.MethodNotFound].includes(error.code);
      throw toolError({ error: final ? 'refused' : 'unavailable' }, error.message.slice(0, 300));
    } finally {
      await transport.terminateSession().catch(() => {});
      await client.close();
    }
  };
}
