import { once } from 'node:events';
import { createServer } from 'node:http';
import type { IncomingMessage, Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { ZodError } from 'zod';

export interface Reply {
  status: number;
  body: object;
}

export interface Service {
  url: string;
  close(): void;
}

/** Listens on a free loopback port, and returns the URL. */
export async function listen(server: Server): Promise<string> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A JSON server. */
export async function serve(
  handle: (request: IncomingMessage, body: unknown) => Promise<Reply>,
): Promise<Service> {
  const server = createServer((request, response) => {
    void json(request)
      .then((body) => handle(request, body))
      .catch((error: unknown) => {
        const invalid = error instanceof ZodError || error instanceof SyntaxError;
        return { status: invalid ? 400 : 500, body: { error: String(error) } };
      })
      .then(({ status, body }) => {
        response.statusCode = status;
        response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
      });
  });
  return { url: await listen(server), close: () => server.close().closeAllConnections() };
}
