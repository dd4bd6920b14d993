import type { Conversation, Protocol } from '../protocol.js';
import type { HeaderMap } from './exchange.js';
import { httpCallName, isWrite } from './http.js';

const GRPC_READ = /\/(Get|List|Search|Find|Query|Describe|Check|Lookup|Read|Watch|BatchGet)([A-Z]\w*)?$/;

/** HTTP/2, gRPC included. A reply is its headers and its trailers together. */
export const http2 = {
  connectionPerCall: false,
  open(): Conversation<{ headers: HeaderMap; trial: string }, HeaderMap> {
    let writes = false;
    return {
      request({ headers, trial }) {
        const [method, path] = [String(headers[':method'] ?? 'GET'), String(headers[':path'] ?? '/')];
        const grpc = String(headers['content-type']).startsWith('application/grpc');
        writes = grpc ? !GRPC_READ.test(path) : isWrite(method);
        return { name: grpc ? path.slice(1) : httpCallName(method, path, trial), writes };
      },
      reply: (headers) =>
        writes && Number(headers[':status']) < 400 && (headers['grpc-status'] ?? '0') === '0',
    };
  },
} satisfies Protocol;
