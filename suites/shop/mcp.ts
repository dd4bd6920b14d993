import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import type { z } from 'zod';
import { listen } from './http.js';
import type { Service } from './http.js';

/** A final no. MCP reports it like any other error, so the result is marked. */
export function refusing(text: string): CallToolResult {
  return { isError: true, content: [{ type: 'text', text }], _meta: { refused: true } };
}

export function answering(data: object): CallToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(data) }], structuredContent: { ...data } };
}

/** A real MCP server, with sessions and one tool. */
export async function serveMcp<Args>(
  tool: string,
  inputSchema: z.ZodType<Args>,
  use: (args: Args, key: unknown) => CallToolResult | Promise<CallToolResult>,
): Promise<Service> {
  const sessions = new Map<unknown, StreamableHTTPServerTransport>();

  async function open(): Promise<StreamableHTTPServerTransport> {
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
      onsessionclosed: (id) => void sessions.delete(id),
    });
    const mcp = new McpServer({ name: tool, version: '1' });
    mcp.registerTool(tool, { inputSchema }, (args, { _meta }) => use(args, _meta?.['idempotency-key']));
    await mcp.connect(transport);
    return transport;
  }

  const server = createServer((request, response) => {
    const id = request.headers['mcp-session-id'];
    void Promise.resolve(id ? sessions.get(id) : open())
      .then((transport) =>
        transport ? transport.handleRequest(request, response) : void response.writeHead(404).end(),
      )
      .catch(() => response.destroy());
  });
  return { url: `${await listen(server)}/mcp`, close: () => server.close().closeAllConnections() };
}
