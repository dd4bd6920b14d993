import { once } from 'node:events';
import {
  connect,
  constants,
  createServer,
  type ClientHttp2Session,
  type IncomingHttpHeaders,
  type ServerHttp2Stream,
} from 'node:http2';
import type { Socket } from 'node:net';
import { deferred, within } from '../../../core/wait.js';
import { authorityOf } from '../../../network/address.js';
import { now } from '../../../network/trace.js';
import { grpcRefusal } from '../../../protocols/http/grpc.js';
import { isTelemetry } from '../../../protocols/http/http.js';
import { http2, StreamRecord } from '../../../protocols/http/http2.js';
import { findKey } from '../../../protocols/http/idempotency-key.js';
import type { ProxyContext } from './dependency.js';
import { breakOff, startTls } from './sockets.js';

const { NGHTTP2_CANCEL, NGHTTP2_FLAG_END_STREAM, NGHTTP2_REFUSED_STREAM } = constants;
/** A connection that has gone half-open never answers. */
const SETTLE_MS = 500;

interface Upstream {
  link: number;
  socket: Socket;
  session: ClientHttp2Session;
}

async function pass(
  context: ProxyContext,
  { link, socket, session }: Upstream,
  stream: ServerHttp2Stream,
  headers: IncomingHttpHeaders,
): Promise<void> {
  // A toxic would take frames that are still on their way, such as the answer to a ping, for this call's.
  for (let round = 0; round < 2 && !session.destroyed && !session.pendingSettingsAck; round++)
    await within(SETTLE_MS, new Promise((resolve) => session.settings({}, resolve)));
  const conversation = http2.open();
  const call = isTelemetry(String(headers[':path']), headers)
    ? undefined
    : await context.callers.start({
        service: context.name,
        text: '',
        describe: (trial) => ({
          ...conversation.request({ headers, trial }),
          protocol: 'http2',
          link,
          onWire: true,
          key: findKey(headers, String(headers[':path'])),
        }),
      });
  // Node reads and writes these bytes natively, so only their counts can be had.
  const before = { sent: socket.bytesWritten, received: socket.bytesRead };
  const reply: IncomingHttpHeaders = {};
  const record = call?.read ? new StreamRecord() : undefined;
  function end(): void {
    call?.end(
      ':status' in reply ? undefined : 'the stream closed with no reply',
      conversation.reply(reply),
      record?.seen(headers, reply),
    );
    call?.traced({
      sent: { bytes: socket.bytesWritten - before.sent, chunks: 1 },
      // The service's own pings are no reply.
      received: { bytes: ':status' in reply ? socket.bytesRead - before.received : 0, chunks: 1 },
      closed: { at: now(), by: session.destroyed || session.closed ? 'peer' : 'self' },
    });
  }
  if (call?.refusal && !stream.destroyed) {
    Object.assign(reply, grpcRefusal(call.refusal));
    return (end(), stream.resume().respond(reply, { endStream: true }));
  }
  if (stream.destroyed || session.destroyed || session.closed)
    return (end(), stream.close(NGHTTP2_REFUSED_STREAM));

  const named = {
    ':authority': authorityOf(context.target),
    ':scheme': context.scheme === 'https' ? 'https' : 'http',
  };
  const sent = session
    .request({ ...headers, ...named }, { endStream: stream.endAfterHeaders })
    .on('error', () => {});
  if (!stream.endAfterHeaders) stream.pipe(sent);
  if (record) {
    stream.on('data', (chunk: Buffer) => record.add('sent', chunk));
    sent.on('data', (chunk: Buffer) => record.add('received', chunk));
  }
  stream.on('close', () => sent.close(NGHTTP2_CANCEL));

  let trailers: IncomingHttpHeaders = {};
  sent.on('trailers', (given: IncomingHttpHeaders) => Object.assign(reply, (trailers = given)));
  sent.on('response', (given, flags) => {
    Object.assign(reply, given);
    if (stream.destroyed) return;
    const endStream = Boolean(flags & NGHTTP2_FLAG_END_STREAM);
    if (endStream) end();
    stream.respond(given, { endStream, waitForTrailers: !endStream });
    stream.on('wantTrailers', () => stream.sendTrailers(trailers));
  });
  sent.on('data', (chunk) => stream.destroyed || stream.write(chunk));
  sent.on('close', () => {
    end();
    // A lost connection is passed on as one, which is what a client's retry policy goes by.
    if (session.destroyed && !('grpc-status' in reply)) return;
    if (sent.rstCode) stream.close(sent.rstCode);
    else stream.end();
  });
}

/** Serves one HTTP/2 connection of a worker, over one connection to the service. */
export async function proxyHttp2(
  context: ProxyContext,
  client: Socket,
  fail: (error: unknown) => void,
): Promise<void> {
  const { target, scheme, links } = context;
  const { id, socket: plain } = await links.dial(target);
  client.on('close', () => plain.destroy());
  const socket = scheme === 'https' ? await startTls(plain, target, 'h2') : plain;
  const session = connect(`http://${authorityOf(target)}`, { createConnection: () => socket }).on(
    'error',
    () => {},
  );
  const closed = deferred();
  session.on('close', () => {
    if (!client.destroyed) context.lost();
    breakOff(client, false);
    closed.resolve();
  });
  // A toxic would take the end of the handshake for the reply.
  await Promise.race([closed.promise, once(session, 'localSettings')]);
  if (client.destroyed || session.destroyed) return void plain.destroy();

  const server = createServer().on('sessionError', () => {});
  server.on('session', (own) => session.on('goaway', () => own.close()));
  server.on('stream', (stream: ServerHttp2Stream, headers) => {
    pass(
      context,
      { link: id, socket, session },
      stream.on('error', () => {}),
      headers,
    ).catch(fail);
  });
  server.emit('connection', client);
}
