import type { Conversation, Protocol } from '../protocol.js';
import type { HeaderMap } from './exchange.js';
import { isGrpc } from './grpc.js';
import { httpCallName, isAccepted, isWrite } from './http.js';

/** HTTP/2, gRPC included. A reply is its headers and its trailers together. */
export const http2 = {
  connectionPerCall: false,
  open(): Conversation<{ headers: HeaderMap; trial: string }, HeaderMap> {
    let [writes, grpc] = [false, false];
    return {
      request({ headers, trial }) {
        const [method, path] = [String(headers[':method'] ?? 'GET'), String(headers[':path'] ?? '/')];
        [writes, grpc] = [isWrite(method, path), isGrpc(headers)];
        return { name: grpc ? path.slice(1) : httpCallName(method, path, trial), writes };
      },
      reply: (headers) =>
        writes && isAccepted(Number(headers[':status'])) && (!grpc || headers['grpc-status'] === '0'),
    };
  },
} satisfies Protocol;
