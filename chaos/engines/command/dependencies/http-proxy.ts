import { once } from 'node:events';
import { createServer, request, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { connect, type Socket } from 'node:net';
import { finished } from 'node:stream/promises';
import { getStreamAsBuffer } from 'get-stream';
import { explain } from '../../../core/errors.js';
import { suggestsSecret } from '../../../core/secret-names.js';
import { authorityOf, isLoopback } from '../../../network/address.js';
import { traceSocket } from '../../../network/trace-socket.js';
import { emptyTrace, now } from '../../../network/trace.js';
import { bodyData } from '../../../protocols/http/body-data.js';
import { http, isTelemetry } from '../../../protocols/http/http.js';
import { findKey } from '../../../protocols/http/idempotency-key.js';
import { endToEnd } from '../../../protocols/http/interceptor.js';
import type { StartedCall } from './callers.js';
import type { ProxyContext } from './dependency.js';
import { breakOff, startTls } from './sockets.js';

/** Of a request's body, as far as it is searched for a trial's identity and for a key. */
const SEARCHED_BYTES = 1_000_000;

async function dial({ target, scheme, standIn }: ProxyContext, call?: StartedCall): Promise<Socket> {
  let socket = connect({ ...(call?.dial ?? standIn ?? target), noDelay: true }).on('error', () => {});
  try {
    await once(socket, 'connect');
    if (scheme === 'https' && !call?.plain && !standIn) socket = await startTls(socket, target, 'http/1.1');
    await call?.connected();
    if (socket.destroyed) throw Object.assign(new Error('read ECONNRESET'), { code: 'ECONNRESET' });
  } catch (error) {
    call?.traced({
      ...emptyTrace(),
      closed: { at: now(), by: 'peer', code: (error as NodeJS.ErrnoException).code },
    });
    throw error;
  }
  const trace = traceSocket(socket);
  return socket.on('close', () => call?.traced(trace()));
}

/** A local service keeps the proxy's name, so that its redirects lead back here, and a signature still fits. */
function hostOf({ target, scheme }: ProxyContext, { headers }: IncomingMessage): string {
  if (isLoopback(target.host) && headers.host) return headers.host;
  return authorityOf(target).replace(scheme === 'https' ? /:443$/ : /:80$/, '');
}

async function pass(
  context: ProxyContext,
  incoming: IncomingMessage,
  outgoing: ServerResponse,
): Promise<void> {
  const { target, scheme, name, callers } = context;
  const { method = 'GET', url: path = '/', headers, socket: client } = incoming;
  const body = await getStreamAsBuffer(incoming).catch(() => undefined);
  if (!body) return;
  for (const [header, value] of Object.entries(headers))
    if (suggestsSecret(header)) context.secret(String(value));

  const key = findKey(headers, path, body.length > SEARCHED_BYTES ? undefined : bodyData({ headers, body }));
  const conversation = http.open();
  const call = isTelemetry(path, headers)
    ? undefined
    : await callers.start({
        service: name,
        text: [path, ...incoming.rawHeaders, body.toString('latin1', 0, SEARCHED_BYTES)].join('\n'),
        describe: (trial) => ({
          ...conversation.request({ method, path, trial }),
          ...{ protocol: 'http', target, secure: scheme === 'https', key },
        }),
      });

  let socket: Socket | undefined;
  let applied = false;
  try {
    socket = await dial(context, call);
    // Its worker may have been killed at this very call.
    if (client.destroyed) throw new Error('the caller hung up');
    outgoing.once(
      'close',
      () => outgoing.writableFinished || socket!.destroy(new Error('the caller hung up')),
    );
    const sized = body.length > 0 || headers['content-length'] ? { 'content-length': body.length } : {};
    const sent = request({
      method,
      path,
      headers: { ...endToEnd(headers), ...sized, host: hostOf(context, incoming), connection: 'keep-alive' },
      createConnection: () => socket!,
    }).on('error', () => {});
    const [reply] = (await once(sent.end(body), 'response')) as [IncomingMessage];
    applied = conversation.reply({ status: reply.statusCode! });
    const length = reply.headers['content-length'];
    // Some clients repeat a request that fails on a connection they have used before, which would happen by chance.
    outgoing.writeHead(reply.statusCode!, {
      ...endToEnd(reply.headers),
      ...(length && { 'content-length': length }),
      connection: 'close',
    });
    outgoing.flushHeaders();
    reply.on('data', (chunk) => outgoing.write(chunk));
    await finished(reply);
    // Before the worker hears, so that the call ends before its attempt does.
    call?.end(undefined, applied);
    outgoing.end();
  } catch (error) {
    call?.end(explain(error), applied);
    breakOff(client, !outgoing.headersSent);
  } finally {
    socket?.destroy();
  }
}

/** Passes a WebSocket, or the like, on as it is. */
async function upgrade(
  context: ProxyContext,
  incoming: IncomingMessage,
  client: Socket,
  head: Buffer,
): Promise<void> {
  const fate = context.standIn ? 'were refused, as its stand-in takes none' : 'got no fault';
  context.note(`Upgraded connections to ${context.name}, such as WebSockets, ${fate}.`);
  const socket = !context.standIn && (await dial(context).catch(() => undefined));
  if (!socket) return breakOff(client, true);
  const headers = Object.entries({ ...incoming.headers, host: hostOf(context, incoming) }).map((pair) =>
    pair.join(': '),
  );
  socket.write([`${incoming.method} ${incoming.url} HTTP/1.1`, ...headers, '', ''].join('\r\n'));
  socket.write(head);
  client.on('close', () => socket.destroy()).pipe(socket);
  socket.on('close', () => breakOff(client, false)).pipe(client);
}

/** Serves a worker's HTTP/1 connections to one dependency. Each request gets a connection of its own to the service. */
export function httpProxy(context: ProxyContext, fail: (error: unknown) => void): Server {
  return createServer({ requestTimeout: 0, maxHeaderSize: 1 << 20 }, (incoming, outgoing) => {
    pass(context, incoming, outgoing).catch(fail);
  }).on(
    'upgrade',
    (incoming, client, head) => void upgrade(context, incoming, client as Socket, head).catch(fail),
  );
}
