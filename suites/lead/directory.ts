import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { z } from 'zod';
import { listen } from '../shop/http.js';
import type { Service } from '../shop/http.js';

const FIRMS = new Map([['Analytical Engines', { employees: 120, fit: 0.9 }]]);

/** A stand-in directory of companies: a real MCP server, with sessions. */
export async function startDirectory(): Promise<Service> {
  const sessions = new Map<unknown, StreamableHTTPServerTransport>();

  async function open(): Promise<StreamableHTTPServerTransport> {
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
      onsessionclosed: (id) => void sessions.delete(id),
    });
    const mcp = new McpServer({ name: 'directory', version: '1' });
    mcp.registerTool('lookup', { inputSchema: { company: z.string() } }, ({ company }) => {
      const firm = FIRMS.get(company);
      if (!firm) throw new Error('no such company');
      return { content: [{ type: 'text', text: JSON.stringify(firm) }], structuredContent: firm };
    });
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
