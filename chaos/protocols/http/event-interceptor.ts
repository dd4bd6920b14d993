import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { Agent } from 'undici';
import type { Answer, Delivery, EventHandlers } from '../delivery.js';
import { endToEnd } from './interceptor.js';

/** A test consumer's certificate is often its own. */
const agent = new Agent({ connect: { rejectUnauthorized: false } });

async function send(
  origin: string,
  { method, url, headers }: IncomingMessage,
  body: Buffer,
): Promise<Answer> {
  const response = await agent.request({
    origin,
    method: method!,
    path: url!,
    headers: endToEnd(headers),
    body,
  });
  const status = response.statusCode;
  return {
    result: status < 300 ? 'accepted' : status < 500 ? 'rejected' : 'failed',
    http: { status, headers: endToEnd(response.headers), body: await buffer(response.body) },
  };
}

/** Stands in for an HTTP consumer, whose origin changes when it is restarted. */
export function httpEventInterceptor(origin: () => string, { publish, deliver }: EventHandlers): Server {
  async function pass(request: IncomingMessage): Promise<Answer | undefined> {
    const { socket, url, headers } = request;
    const delivery: Delivery = {
      body: await buffer(request),
      envelope: `${url} ${JSON.stringify(headers)}`,
      label: String(headers['ce-type'] ?? 'event'),
      transportId: headers['ce-id']?.toString(),
      forward: (body = delivery.body) => send(origin(), request, body).catch(() => undefined),
      abandoned: async () => socket.closed || once(socket, 'close').catch(() => {}),
    };
    return publish({ ...delivery, forward: () => deliver(delivery) });
  }

  // An idle connection stays open, so that one that closes is a sign of a fault.
  return createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    void pass(request)
      .catch(() => undefined)
      .then((answer) => {
        if (answer?.http) response.writeHead(answer.http.status, answer.http.headers).end(answer.http.body);
        else request.socket.destroy();
      });
  });
}
