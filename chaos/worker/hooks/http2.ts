import nodeHttp2, { constants, type ClientHttp2Session, type ClientHttp2Stream } from 'node:http2';
import { syncBuiltinESMExports } from 'node:module';
import { hearBytes } from '../../network/trace-socket.js';
import { now } from '../../network/trace.js';
import type { HeaderMap } from '../../protocols/http/exchange.js';
import { grpcRefusal } from '../../protocols/http/grpc.js';
import { isTelemetry } from '../../protocols/http/http.js';
import { http2, StreamRecord } from '../../protocols/http/http2.js';
import { findKey } from '../../protocols/http/idempotency-key.js';
import { likelyAttempt, type Attempt, type Harness } from '../attempt.js';
import type { FindLink } from './wire.js';

type Piece = { chunk: Buffer | string; encoding: BufferEncoding };

/** Resolves once the harness has had its say, and reports the call's end by itself. A refused call is to send nothing. */
async function report(
  harness: Harness,
  findLink: FindLink,
  { ref }: Attempt,
  session: ClientHttp2Session,
  stream: ClientHttp2Stream,
): Promise<{ refused?: boolean; record?: StreamRecord }> {
  const closed = new Promise((resolve) => stream.once('close', resolve));
  const reply = {};
  let record: StreamRecord | undefined;
  // Ahead of the client's own listeners, so that the call ends before its attempt does.
  let end: (() => void) | undefined;
  for (const event of ['response', 'trailers'])
    stream.on(event, (headers: object) => 'grpc-status' in Object.assign(reply, headers) && end?.());
  stream.on('end', () => end?.());
  // A toxic would take the end of the handshake for the reply.
  if (session.connecting || session.pendingSettingsAck)
    await Promise.race([closed, new Promise((resolve) => session.once('localSettings', resolve))]);
  const { socket, link } = (!session.destroyed && findLink(session.socket.localPort)) || {};
  if (!socket) return {};

  const conversation = http2.open();
  const headers = stream.sentHeaders as HeaderMap;
  if (isTelemetry(String(headers[':path']), headers)) return {};
  const call = conversation.request({ headers, trial: ref.trial });
  const key = findKey(headers, String(headers[':path']));
  const orders = await harness.callStarted(ref, { ...call, protocol: 'http2', link, onWire: true, key });
  if (!orders) return {};
  if (orders.read) {
    record = new StreamRecord();
    hearBytes(stream, (chunk) => chunk && record!.add('received', chunk));
  }
  end = () => {
    end = undefined;
    const error = ':status' in reply ? undefined : 'the stream closed with no reply';
    void harness.callEnded.asEvent(
      ref,
      orders.id,
      error,
      conversation.reply(reply),
      record?.seen(headers, reply),
    );
  };
  // Node reads and writes these bytes natively, so only their counts can be had.
  const [sent, received] = [socket.bytesWritten, socket.bytesRead];
  void closed.then(() => {
    end?.();
    if (!orders.faulted) return;
    void harness.callTraced.asEvent(ref, orders.id, {
      sent: { bytes: socket.bytesWritten - sent, chunks: 1 },
      received: { bytes: socket.bytesRead - received, chunks: 1 },
      closed: { at: now(), by: session.destroyed || session.closed ? 'peer' : 'self' },
    });
  });
  if (!orders.refusal || stream.destroyed) return { record };
  stream.emit('response', grpcRefusal(orders.refusal), constants.NGHTTP2_FLAG_END_STREAM);
  stream.close(constants.NGHTTP2_CANCEL);
  return { refused: true };
}

/** Sees the requests of `node:http2`, and so of gRPC. The headers leave at once, so it is the body that is held back. */
export function hookHttp2(harness: Harness, findLink: FindLink, onTemporal?: () => void): void {
  const { connect } = nodeHttp2;
  nodeHttp2.connect = ((...args: Parameters<typeof connect>) => {
    const session = connect(...args);
    const request = session.request.bind(session);
    session.request = (...given) => {
      const stream = request(...given);
      if (String(given[0]?.[':path']).startsWith('/temporal.api.')) onTemporal?.();
      const attempt = likelyAttempt();
      if (attempt && stream.writableEnded)
        void harness.unfaulted.asEvent(`${new URL(args[0]).host} (HTTP/2 requests with no body)`);
      if (!attempt || stream.writableEnded) return stream;
      const reporting = report(harness, findLink, attempt, session, stream);
      for (const name of ['_write', '_writev', '_final'] as const) {
        const send = Reflect.get(stream, name) as (...data: unknown[]) => void;
        stream[name] = (...data: unknown[]) =>
          void reporting.then(({ refused, record }) => {
            if (refused) return;
            const pieces = { _write: [{ chunk: data[0], encoding: data[1] }], _writev: data[0], _final: [] }[
              name
            ];
            for (const { chunk, encoding } of pieces as Piece[])
              record?.add('sent', typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk);
            send.apply(stream, data);
          });
      }
      return stream;
    };
    return session;
  }) as typeof connect;
  syncBuiltinESMExports();
}
