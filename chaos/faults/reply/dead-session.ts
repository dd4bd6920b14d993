import type { ReplyFault } from './reply-fault.js';

const BODY = JSON.stringify({
  jsonrpc: '2.0',
  id: null,
  error: { code: -32001, message: 'Session not found' },
});

/** What an MCP server answers once it has restarted. */
export const deadSession: ReplyFault = {
  name: 'dead-session',
  description: 'An MCP server says that it does not know the session, as it does after a restart.',
  rewrite: ({ headers }) =>
    headers['mcp-session-id']
      ? {
          status: 404,
          headers: { 'content-type': 'application/json' },
          body: Buffer.from(BODY),
          symptom: 'the MCP session was not found',
        }
      : undefined,
};
