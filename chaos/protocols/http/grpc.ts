import { splitter } from '../protocol.js';
import type { HeaderMap, Reply } from './exchange.js';

const PREFIX_BYTES = 5;
const [COMPRESSED, TRAILERS] = [0x01, 0x80];

/** The HTTP status for each of gRPC's, as in `google.rpc.Code`. A cancelled call may have had its effect, so it is a 500. */
const HTTP_STATUSES = [200, 500, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401];

/** INTERNAL, UNAVAILABLE and RESOURCE_EXHAUSTED. */
const CODES: Record<number, string> = { 500: '13', 503: '14', 429: '8' };

export function isGrpc(headers: HeaderMap): boolean {
  return String(headers['content-type']).startsWith('application/grpc');
}

const framesOf = (body: Buffer): Buffer[] =>
  splitter((bytes) => (bytes.length < PREFIX_BYTES ? undefined : PREFIX_BYTES + bytes.readUInt32BE(1)))(body);

export function grpcMessages(body: Buffer): { bytes: Buffer; compressed: boolean }[] {
  return framesOf(body)
    .filter((frame) => !(frame[0]! & TRAILERS))
    .map((frame) => ({ bytes: frame.subarray(PREFIX_BYTES), compressed: Boolean(frame[0]! & COMPRESSED) }));
}

/** The whole reply of a server that turns a call away as HTTP would with this status. */
export function grpcRefusal(status: number): Record<string, string | number> {
  return {
    ':status': 200,
    'content-type': 'application/grpc',
    'grpc-status': CODES[status] ?? '2',
    'grpc-message': `As HTTP status ${status}`,
  };
}

/** As an HTTP status. Nothing if the reply broke off before it. gRPC-Web sends its trailers in the body. */
export function grpcStatus({ headers, body }: Pick<Reply, 'headers' | 'body'>): number | undefined {
  const trailers = framesOf(body).find((frame) => frame[0]! & TRAILERS);
  const code = headers['grpc-status'] ?? /grpc-status: *(\d+)/i.exec(String(trailers))?.[1];
  return code === undefined ? undefined : (HTTP_STATUSES[Number(code)] ?? 500);
}
