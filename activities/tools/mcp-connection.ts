import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { CallToolRequest, CallToolResult, VersionNegotiationMode } from '@modelcontextprotocol/client';
import { CallError, rootOf } from './call-error.js';
import type { Facts } from './call-error.js';
import { errorBody } from './sanitize.js';
import { errorOfStatus, meaningOf } from './status.js';

/** By their first requests. In this order, a server with sessions is sent no request that it does not know. */
const HANDSHAKES: Record<string, VersionNegotiationMode> = {
  initialize: 'legacy',
  'server/discover': { pin: '2026-07-28' },
};

interface Link {
  url: URL;
  headers: Headers;
  bounded: typeof fetch;
  signal: AbortSignal;
}

interface Connection {
  shakeHands(): Promise<void>;
  /** Whether the server has accepted a revision. The rest of the handshake may still fail. */
  agreed(): boolean;
  callTool(params: CallToolRequest['params']): Promise<CallToolResult>;
  close(): Promise<void>;
}

async function send(bounded: typeof fetch, to: string | URL, init?: RequestInit): Promise<Response> {
  // A GET would open a stream of notifications, which never ends. 405 says that there is none.
  if (init?.method === 'GET') return new Response(null, { status: 405 });
  const response = await bounded(to, init);
  const { ok, status } = response;
  if (ok) return response;
  if (status === 400 && typeof init?.body === 'string') {
    // The SDK mends some errors that answer its own request, such as that of a missing header.
    const reply = errorBody(await response.clone().text());
    if (reply.error && reply.id !== undefined && reply.id === errorBody(init.body).id)
      return Response.json(reply);
  }
  // With these two a server says that it has lost the session, or does not speak the revision. No tool has spoken.
  throw await errorOfStatus(response, status === 400 || status === 404 ? 'unavailable' : undefined);
}

function connectionTo({ url, headers, bounded, signal }: Link, mode: VersionNegotiationMode): Connection {
  const transport = new StreamableHTTPClientTransport(url, {
    requestInit: { headers },
    fetch: (to, init) => send(bounded, to, init),
  });
  const client = new Client({ name: 'saga-chaos', version: '1' }, { versionNegotiation: { mode } });
  // The SDK's own time-out of a minute would otherwise cut a longer deadline short.
  const options = { signal, timeout: 2 ** 31 - 1 };
  // Its wait for `server/discover` heeds no signal, but ends with the transport.
  const hangUp = (): void => void transport.close();
  signal.addEventListener('abort', hangUp);
  return {
    shakeHands: () => client.connect(transport, options),
    agreed: () => transport.protocolVersion !== undefined,
    callTool: (params) => client.callTool(params, options),
    async close() {
      signal.removeEventListener('abort', hangUp);
      await transport.terminateSession().catch(() => {});
      await client.close();
    },
  };
}

/** A failure such as a time-out or a 503, which is retried anyway and says nothing of the server's revision. */
function passing(error: unknown): boolean {
  if (!(error instanceof CallError)) return false;
  const { error: kind, status } = error.facts;
  return status === undefined ? kind !== 'too-large' : meaningOf(status) !== 'refused';
}

/** However the handshake fails, the tool has not been asked, so the failure is never its final no. */
export async function connect(link: Link): Promise<Connection> {
  const causes: string[] = [];
  let facts: Partial<Facts> = {};
  for (const [method, mode] of Object.entries(HANDSHAKES)) {
    const connection = connectionTo(link, mode);
    try {
      await connection.shakeHands();
      return connection;
    } catch (thrown) {
      await connection.close();
      const error = rootOf(thrown);
      if (link.signal.aborted || passing(error)) throw error;
      facts = error instanceof CallError ? error.facts : {};
      causes.push([`${method}:`, facts.reason, (error as Error).message].filter(Boolean).join(' '));
      if (connection.agreed()) break;
    }
  }
  const detail = `The MCP handshake failed. ${causes.join('; ')}`;
  throw new CallError({ error: 'unavailable', status: facts.status }, detail);
}
