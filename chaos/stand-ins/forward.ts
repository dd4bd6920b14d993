import { Agent } from 'undici';
import { isLoopback } from '../network/address.js';
import type { Reply, Request } from '../protocols/http/exchange.js';
import { endToEnd } from '../protocols/http/interceptor.js';

// Only the caller's deadlines apply. A local mock's certificate is often its own.
const [local, remote] = [false, true].map(
  (rejectUnauthorized) => new Agent({ headersTimeout: 0, bodyTimeout: 0, connect: { rejectUnauthorized } }),
);

/** Asks a server in the stand-in's place. The URL's path comes before the request's. */
export async function forward(url: URL, { method, path, headers, body }: Request): Promise<Reply> {
  const response = await (isLoopback(url.hostname) ? local : remote)!.request({
    ...{ origin: url.origin, path: url.pathname.replace(/\/$/, '') + path, method },
    headers: endToEnd(headers),
    body: body.length > 0 ? body : null,
  });
  const bytes = Buffer.from(await response.body.arrayBuffer());
  return { status: response.statusCode, headers: endToEnd(response.headers), body: bytes };
}
