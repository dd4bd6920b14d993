import { opaqueSegments } from '../../core/path-secrets.js';
import type { Conversation, Protocol } from '../protocol.js';
import type { HeaderMap, Reply, Request } from './exchange.js';
import { isGrpc } from './grpc.js';
import { httpCallName, isAccepted, isWrite } from './http.js';

export interface SeenStream {
  request: Request;
  reply?: Reply;
}

/** Of each body. gRPC's own limit for a message is about this. */
const KEPT_BYTES = 4_200_000;

/** The name of any other call has its method and a space. */
export const isGrpcCall = (name: string): boolean => !name.includes(' ');

function asText(headers: object): HeaderMap {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name.toLowerCase(), String(value)]),
  );
}

/** Keeps what one stream carries, for a call that is to be read. */
export class StreamRecord {
  private readonly bodies = { sent: [] as Buffer[], received: [] as Buffer[] };
  private readonly bytes = { sent: 0, received: 0 };

  add(way: 'sent' | 'received', chunk: Buffer): void {
    if ((this.bytes[way] += chunk.length) <= KEPT_BYTES) this.bodies[way].push(Buffer.from(chunk));
  }

  seen(requestHeaders: object, replyHeaders: object): SeenStream {
    const [headers, reply] = [asText(requestHeaders), asText(replyHeaders)];
    const [method, path] = [String(headers[':method']), String(headers[':path'])];
    const status = Number(reply[':status']);
    return {
      request: { method, path, headers, body: Buffer.concat(this.bodies.sent) },
      reply: status ? { status, headers: reply, body: Buffer.concat(this.bodies.received) } : undefined,
    };
  }
}

/** HTTP/2, gRPC included. A reply is its headers and its trailers together. */
export const http2 = {
  connectionPerCall: false,
  open(): Conversation<{ headers: HeaderMap; trial: string }, HeaderMap> {
    let [writes, grpc] = [false, false];
    return {
      request({ headers, trial }) {
        const [method, path] = [String(headers[':method'] ?? 'GET'), String(headers[':path'] ?? '/')];
        [writes, grpc] = [isWrite(method, path), isGrpc(headers)];
        if (grpc) return { name: path.slice(1), writes };
        return {
          name: httpCallName(method, path, trial),
          writes,
          opaqueSegments: opaqueSegments(path, trial),
        };
      },
      reply: (headers) =>
        writes && isAccepted(Number(headers[':status'])) && (!grpc || headers['grpc-status'] === '0'),
    };
  },
} satisfies Protocol;
