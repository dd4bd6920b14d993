import { createServer as createHttp1, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createHttp2, type Http2ServerRequest, type Http2ServerResponse } from 'node:http2';
import { createServer, type Server } from 'node:net';

export type AnyRequest = IncomingMessage | Http2ServerRequest;
export type AnyResponse = ServerResponse | Http2ServerResponse;

/** Serves HTTP/1.1 and HTTP/2 on one port, with no TLS. AWS's Kinesis client speaks either, by its options. */
export function cleartextServer(listener: (request: AnyRequest, response: AnyResponse) => void): Server {
  // An idle connection stays open, so that one that closes is a sign of a fault.
  const [http1, http2] = [createHttp1({ keepAliveTimeout: 600_000 }, listener), createHttp2(listener)];
  return createServer({ noDelay: true }, (socket) => {
    socket.on('error', () => {});
    socket.once('readable', () => {
      const first = socket.read() as Buffer | null;
      if (!first) return void socket.destroy();
      socket.unshift(first);
      // An HTTP/2 client begins with `PRI * HTTP/2.0`.
      (first.toString('latin1', 0, 2) === 'PR' ? http2 : http1).emit('connection', socket);
    });
  });
}
