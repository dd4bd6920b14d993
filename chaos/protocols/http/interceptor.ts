import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { getStreamAsBuffer } from 'get-stream';
import type { Dispatcher } from 'undici';
import { eventsOf, type Exchange, type HeaderMap, type Reply, type RewrittenReply } from './exchange.js';

export interface Upstream {
  origin: string;
  dispatcher: Dispatcher;
}

export interface Passed {
  exchange: Exchange;
  /** The service's own, if it was asked and its body is within the limit. */
  reply?: Reply;
  rewritten?: RewrittenReply;
}

/** Of a request, and of a reply that a fault changes. Other replies stream through. */
export const MOST_BYTES = 32_000_000;

// With no `accept-encoding`, replies come in a form that faults can read.
const DROPPED =
  /^(host|connection|keep-alive|content-length|transfer-encoding|expect|upgrade|accept-encoding)$/;

export function endToEnd(headers: HeaderMap): HeaderMap {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !DROPPED.test(name)));
}

async function send(outgoing: ServerResponse, reply: Reply & Partial<RewrittenReply>): Promise<void> {
  const { status, headers, body, stalls, spreadMs } = reply;
  if (!stalls && spreadMs === undefined)
    return void outgoing.writeHead(status, { ...headers, 'content-length': body.length }).end(body);
  outgoing.writeHead(status, headers);
  if (stalls) return void outgoing.write(body);

  const events = eventsOf(reply);
  for (const event of events) {
    if (outgoing.destroyed) return;
    await sleep(spreadMs! / events.length);
    outgoing.write(event);
  }
  outgoing.end();
}

/** Resolves once the caller has hung up, or has been sent all of its reply. */
export async function closed(outgoing: ServerResponse): Promise<void> {
  if (!outgoing.closed) await once(outgoing, 'close');
}

/**
 * Carries one request to the service and its reply back, unless `rewrite` gives another. It rejects if the service
 * cannot be reached, and leaves the caller to be answered. A stalled reply is still open when it resolves.
 */
export async function intercept(
  incoming: IncomingMessage,
  outgoing: ServerResponse,
  { origin, dispatcher }: Upstream,
  rewrite: (exchange: Exchange) => Promise<RewrittenReply | undefined> | RewrittenReply | undefined,
): Promise<Passed> {
  const body = Buffer.from(await getStreamAsBuffer(incoming, { maxBuffer: MOST_BYTES }));
  const request = {
    method: incoming.method!,
    path: incoming.url!,
    headers: endToEnd(incoming.headers),
    body,
  };
  const startedAt = performance.now();
  const ask = (): Promise<Dispatcher.ResponseData> =>
    dispatcher.request({ origin, ...request, body: body.length > 0 ? body : null });
  const replyOf = ({ statusCode, headers }: Dispatcher.ResponseData, bytes: Buffer): Reply => ({
    status: statusCode,
    headers: endToEnd(headers),
    body: bytes,
    tookMs: performance.now() - startedAt,
  });

  let forwarded: Promise<Reply> | undefined;
  const forward = (): Promise<Reply> =>
    (forwarded ??= ask().then(async (response) =>
      replyOf(response, Buffer.from(await getStreamAsBuffer(response.body, { maxBuffer: MOST_BYTES }))),
    ));
  const exchange = { ...request, forward };
  const rewritten = await rewrite(exchange);
  const reply = await forwarded;
  if (rewritten ?? reply) {
    await send(outgoing, (rewritten ?? reply)!);
    return { exchange, reply, rewritten };
  }

  const response = await ask();
  const length = response.headers['content-length']?.toString();
  outgoing.writeHead(response.statusCode, {
    ...endToEnd(response.headers),
    ...(length && { 'content-length': length }),
  });
  // A stream of events may have nothing to say for a long time.
  if (!length) outgoing.flushHeaders();
  let [chunks, bytes] = [[] as Buffer[], 0];
  response.body.on('data', (chunk: Buffer) =>
    (bytes += chunk.length) > MOST_BYTES ? (chunks = []) : chunks.push(chunk),
  );
  // Either side may hang up, and the other then sees that.
  await pipeline(response.body, outgoing).catch(() => {});
  return { exchange, reply: bytes > MOST_BYTES ? undefined : replyOf(response, Buffer.concat(chunks)) };
}
