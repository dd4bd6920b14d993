import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { PassThrough, type Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  eventsOf,
  MOST_BYTES,
  type Exchange,
  type HeaderMap,
  type Reply,
  type Request,
  type RewrittenReply,
} from './exchange.js';

interface Sent extends Omit<Request, 'body'> {
  origin: string;
  body: Buffer | Readable | null;
  signal?: AbortSignal;
}

interface Response {
  statusCode: number;
  statusText: string;
  headers: HeaderMap;
  body: Readable;
}

export interface Upstream {
  origin: string;
  /** One of undici's, or a stand-in. */
  dispatcher: { request(sent: Sent): Promise<Response> };
  /** The `Host` header, if it is not to be the origin's. */
  host?: string;
  /** Gives up on the service. */
  signal?: AbortSignal;
}

export interface Passed {
  request: Request;
  /** The service's own, if it was asked and has answered. */
  reply?: Reply;
  /** The reply's body broke off, or is longer than what was kept of it. */
  partial?: boolean;
  rewritten?: RewrittenReply;
}

export interface Interception {
  /** With this, a request is read whole before it is passed on. */
  rewrite?: (exchange: Exchange) => Promise<RewrittenReply | undefined> | RewrittenReply | undefined;
  /** The service has begun to answer, or a fault has in its place. */
  answered?: () => void;
  /** The request went to the dispatcher, and no answer came. */
  unanswered?: (request: Request, error: unknown) => void;
}

export class BodyTooLarge extends Error {
  constructor() {
    super(`a body is larger than ${MOST_BYTES / 1e6} MB`);
  }
}

/** After its caller has hung up, a reply is read for this long, as it says what the service did. */
const LINGER_MS = 1000;

// With no `accept-encoding`, replies come in a form that faults can read.
const DROPPED =
  /^(host|connection|keep-alive|content-length|transfer-encoding|expect|upgrade|accept-encoding)$/;

export function endToEnd(headers: HeaderMap): HeaderMap {
  return Object.fromEntries(
    Object.entries(headers).filter(([name, value]) => !DROPPED.test(name) || value === 'identity'),
  );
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

/** Keeps the start of a body as it flows. `whole` resolves at its end, to whether all of it came and was kept. */
function keep(body: Readable): { bytes(): Buffer; whole: Promise<boolean> } {
  const chunks: Buffer[] = [];
  let length = 0;
  body.on('data', (chunk: Buffer) => {
    if (length < MOST_BYTES) chunks.push(chunk.subarray(0, MOST_BYTES - length));
    length += chunk.length;
  });
  return {
    bytes: () => Buffer.concat(chunks),
    whole: finished(body).then(
      () => length <= MOST_BYTES,
      () => false,
    ),
  };
}

/** Either side may hang up, and the other then sees that. */
function relay({ statusCode, statusText, headers, body }: Response, outgoing: ServerResponse): void {
  const length = headers['content-length']?.toString();
  outgoing.writeHead(statusCode, statusText.replace(/[^ -~]/g, ''), {
    ...endToEnd(headers),
    ...(length && { 'content-length': length }),
  });
  // A stream of events may have nothing to say for a long time.
  if (!length) outgoing.flushHeaders();
  body.on('error', () => outgoing.destroy());
  if (!outgoing.closed) body.pipe(outgoing);
  const linger = (): void => {
    if (body.readableEnded) return;
    body.unpipe(outgoing).resume();
    setTimeout(() => body.destroy(), LINGER_MS).unref();
  };
  closed(outgoing).then(linger, linger);
}

/**
 * Carries one request to the service and its reply back, unless `rewrite` gives another. It rejects if the service
 * gives no answer, and leaves the caller to be answered. A stalled reply is still open when it resolves.
 */
export async function intercept(
  incoming: IncomingMessage,
  outgoing: ServerResponse,
  { dispatcher, host, ...upstream }: Upstream,
  { rewrite, answered, unanswered }: Interception,
): Promise<Passed> {
  const { 'content-length': length, 'transfer-encoding': chunked } = incoming.headers;
  const head = { method: incoming.method!, path: incoming.url!, headers: endToEnd(incoming.headers) };
  const sent = keep(incoming);
  const stream =
    !rewrite && (chunked || Number(length) > MOST_BYTES) ? incoming.pipe(new PassThrough()) : undefined;
  void sent.whole.then(() => incoming.complete || stream?.destroy(new Error('the caller hung up')));
  const whole = !stream && (await sent.whole);
  if (!stream && !incoming.complete) throw new Error('the caller hung up');
  const body = sent.bytes();
  const request = (): Request => ({ ...head, body: stream ? sent.bytes() : body });

  const startedAt = performance.now();
  let [reply, partial]: [Reply?, boolean?] = [];
  async function ask(relayed: boolean, changes?: Partial<Request>): Promise<Reply> {
    if (!stream && !whole) throw new BodyTooLarge();
    const { body: bytes, ...own } = { ...head, body, ...changes };
    const headers = { ...own.headers, host, 'content-length': stream && length };
    const response = await dispatcher
      .request({ ...upstream, ...own, headers, body: stream ?? (bytes.length > 0 ? bytes : null) })
      .catch((error: unknown) => {
        unanswered?.(request(), error);
        throw error;
      });
    answered?.();
    const received = keep(response.body);
    if (relayed) relay(response, outgoing);
    partial = !(await received.whole);
    if (partial && !relayed && response.body.readableEnded) throw new BodyTooLarge();
    const tookMs = performance.now() - startedAt;
    return (reply = {
      status: response.statusCode,
      headers: endToEnd(response.headers),
      body: received.bytes(),
      tookMs,
    });
  }

  async function aside({ headers, ...own }: Request): Promise<Reply> {
    const response = await dispatcher.request({ ...upstream, ...own, headers: { ...headers, host } });
    return {
      status: response.statusCode,
      headers: endToEnd(response.headers),
      body: await buffer(response.body),
    };
  }

  let forwarded: Promise<Reply> | undefined;
  const forward: Exchange['forward'] = (changes) =>
    (forwarded = (!changes && forwarded) || ask(false, changes));
  const rewritten = await rewrite?.({ ...request(), forward, aside });
  await (forwarded ?? (rewritten ? answered?.() : ask(true)));
  if (partial && forwarded && !rewritten) outgoing.destroy();
  else if (forwarded ?? rewritten) await send(outgoing, (rewritten ?? reply)!);
  return { request: request(), reply, partial, rewritten };
}
