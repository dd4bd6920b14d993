import { unescape } from 'node:querystring';
import { MAIL_CALL, MAIL_PATH } from '../../core/mail.js';
import { opaqueSegments } from '../../core/path-secrets.js';
import type { Conversation, Protocol } from '../protocol.js';
import { headerIn } from './idempotency-key.js';

/** Numbers, UUIDs, hashes and tokens such as `ch_3Nq8x`; not words such as `v1` or `oauth2`. */
export function looksLikeId(segment: string): boolean {
  return /(^|[-_])\d+$/.test(segment) || (segment.length >= 6 && /\d.*\d|\d[a-z]{2}/i.test(segment));
}

export function httpCallName(method: string, path: string, trial: string): string {
  if (path === MAIL_PATH) return MAIL_CALL;
  const segments = path.split('?')[0]!.split('/');
  return `${method} ${segments.map((part) => (part.includes(trial) || looksLikeId(part) ? ':id' : part)).join('/')}`;
}

export function segmentsOf(path: string): string[] {
  return path
    .split(/[?#]/)[0]!
    .split('/')
    .filter(Boolean)
    .map((segment) => unescape(segment));
}

/** All but the methods that HTTP defines as safe, and gRPC's own health checks and reflection. */
export function isWrite(method: string, path: string): boolean {
  return (
    !/^(GET|HEAD|OPTIONS|TRACE|QUERY|SEARCH|PROPFIND|REPORT)$/i.test(method) &&
    !/^\/grpc\.(health|reflection)\./.test(path)
  );
}

/** OpenTelemetry's exporters send from the background, at any time, and its protocol allows repeats. */
export function isTelemetry(path: string, headers: unknown): boolean {
  if (path.startsWith('/opentelemetry.proto.collector.')) return true;
  if (!/\/v1\/(traces|metrics|logs)$/.test(path)) return false;
  const said = ['content-type', 'user-agent'].map((wanted) =>
    headerIn(headers, (name) => name.toLowerCase() === wanted),
  );
  return /protobuf|OTLP/i.test(said.join());
}

/** 302 and 303 lead to a result. The other redirects ask for the request to be sent elsewhere. */
export function isAccepted(status: number): boolean {
  return (status >= 200 && status < 300) || status === 302 || status === 303;
}

export const http = {
  connectionPerCall: true,
  open(): Conversation<{ method: string; path: string; trial: string }, { status: number }> {
    let writes = false;
    return {
      request({ method, path, trial }) {
        writes = isWrite(method, path);
        return {
          name: httpCallName(method, path, trial),
          writes,
          opaqueSegments: opaqueSegments(path, trial),
        };
      },
      reply: ({ status }) => writes && isAccepted(status),
    };
  },
} satisfies Protocol;
