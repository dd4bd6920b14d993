import type { Conversation, Protocol } from '../protocol.js';

/** Numbers, UUIDs, hashes and tokens such as `ch_3Nq8x`; not words such as `v1` or `oauth2`. */
function looksLikeId(segment: string): boolean {
  return /(^|[-_])\d+$/.test(segment) || (segment.length >= 6 && /\d.*\d|\d[a-z]{2}/i.test(segment));
}

export function httpCallName(method: string, path: string, trial: string): string {
  const segments = path.split('?')[0]!.split('/');
  return `${method} ${segments.map((part) => (part.includes(trial) || looksLikeId(part) ? ':id' : part)).join('/')}`;
}

export function isWrite(method: string): boolean {
  return !/^(GET|HEAD|OPTIONS)$/.test(method);
}

export const http = {
  connectionPerCall: true,
  open(): Conversation<{ method: string; path: string; trial: string }, { status: number }> {
    let writes = false;
    return {
      request({ method, path, trial }) {
        writes = isWrite(method);
        return { name: httpCallName(method, path, trial), writes };
      },
      reply: ({ status }) => writes && status < 400,
    };
  },
} satisfies Protocol;
