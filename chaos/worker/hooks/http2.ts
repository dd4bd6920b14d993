import nodeHttp2, { type ClientHttp2Session, type ClientHttp2Stream } from 'node:http2';
import { syncBuiltinESMExports } from 'node:module';
import { now } from '../../network/trace.js';
import type { HeaderMap } from '../../protocols/http/exchange.js';
import { http2 } from '../../protocols/http/http2.js';
import { likelyAttempt, type Attempt, type Harness } from '../attempt.js';
import type { FindLink } from './wire.js';

/** Resolves once the harness has had its say, and reports the call's end by itself. */
async function report(
  harness: Harness,
  findLink: FindLink,
  { ref }: Attempt,
  session: ClientHttp2Session,
  stream: ClientHttp2Stream,
): Promise<void> {
  const closed = new Promise((resolve) => stream.once('close', resolve));
  const reply = {};
  for (const event of ['response', 'trailers'])
    stream.on(event, (headers: object) => Object.assign(reply, headers));
  // A toxic would take the end of the handshake for the reply.
  if (session.connecting || session.pendingSettingsAck)
    await Promise.race([closed, new Promise((resolve) => session.once('localSettings', resolve))]);
  const { socket, link } = (!session.destroyed && findLink(session.socket.localPort)) || {};
  if (!socket) return;

  const conversation = http2.open();
  const call = conversation.request({ headers: stream.sentHeaders as HeaderMap, trial: ref.trial });
  const orders = await harness.callStarted(ref, { ...call, protocol: 'http2', link, onWire: true });
  if (!orders) return;
  // Node reads and writes these bytes natively, so only their counts can be had.
  const [sent, received] = [socket.bytesWritten, socket.bytesRead];
  void closed.then(() => {
    const error = ':status' in reply ? undefined : 'the stream closed with no reply';
    void harness.callEnded.asEvent(ref, orders.id, error, conversation.reply(reply));
    if (!orders.faulted) return;
    void harness.callTraced.asEvent(ref, orders.id, {
      sent: { bytes: socket.bytesWritten - sent, chunks: 1 },
      received: { bytes: socket.bytesRead - received, chunks: 1 },
      closed: { at: now(), by: session.destroyed || session.closed ? 'peer' : 'self' },
    });
  });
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
        stream[name] = (...data: unknown[]) => void reporting.then(() => send.apply(stream, data));
      }
      return stream;
    };
    return session;
  }) as typeof connect;
  syncBuiltinESMExports();
}
