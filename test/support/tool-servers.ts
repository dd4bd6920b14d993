import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler, McpServer as SessionlessServer } from '@modelcontextprotocol/server';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { listen } from './listen.ts';

async function serving(handle) {
  const { server, url } = await listen({}, handle);
  onTestFinished(() => server.close().closeAllConnections());
  return url;
}

/** Gives the replies in turn, and then the last for ever. Each is `[status, body, headers]` or a function. */
export async function service(...replies) {
  const requests = [];
  const url = await serving(async (request, response) => {
    const { url, headers } = request;
    const count = requests.push({ url, headers, body: await text(request), at: performance.now() });
    const reply = replies[Math.min(count, replies.length) - 1];
    if (typeof reply === 'function') return reply(response, requests.at(-1));
    const [status, body = {}, more] = reply;
    response.writeHead(status, { 'content-type': 'application/json', ...more });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  return { url, requests };
}

/**
 * A real MCP server with sessions, and the tool `score`. `before` hears of each request first, and may answer it.
 * `score` may return the tool's result, given how often it has been called, or throw.
 */
export async function mcpService({ json = false, before = () => {}, score, outputSchema } = {}) {
  const [sessions, calls] = [new Map(), []];
  const url = await serving(async (request, response) => {
    const body = JSON.parse((await text(request)) || 'null') ?? undefined;
    before(body, sessions, response);
    if (response.headersSent) return;
    const id = request.headers['mcp-session-id'];
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    if (id) return sessions.get(id).handleRequest(request, response, body);

    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      enableJsonResponse: json,
      onsessioninitialized: (made) => sessions.set(made, transport),
      onsessionclosed: (closed) => sessions.delete(closed),
    });
    const server = new McpServer({ name: 'test', version: '1' });
    server.registerTool(
      'score',
      { inputSchema: { name: z.string() }, outputSchema },
      ({ name }, { _meta }) => {
        calls.push({ name, _meta });
        return (
          score?.(calls.length) ?? {
            content: [{ type: 'text', text: '{"score":0.9}' }],
            ...(json && { structuredContent: { score: 0.9 } }),
          }
        );
      },
    );
    await server.connect(transport);
    await transport.handleRequest(request, response, body);
  });
  return { url, sessions, calls };
}

/** A real MCP server that speaks only the revision of 2026-07-28. Its tool `score` may return a result, or throw. */
export async function sessionlessMcpService({ score, name = z.string() } = {}) {
  const calls = [];
  const newServer = () => {
    const server = new SessionlessServer({ name: 'test', version: '1' });
    server.registerTool('score', { inputSchema: z.object({ name }) }, (args, { mcpReq }) => {
      calls.push({ ...args, key: mcpReq._meta['idempotency-key'] });
      return score?.() ?? { content: [], structuredContent: { score: 0.9 } };
    });
    return server;
  };
  return { url: await serving(toNodeHandler(createMcpHandler(newServer, { legacy: 'reject' }))), calls };
}
