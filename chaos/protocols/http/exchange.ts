import type { ExchangeRecord } from '../../core/exchange-record.js';

export type HeaderMap = Record<string, string | string[] | undefined>;

export interface Reply {
  status: number;
  headers: HeaderMap;
  body: Buffer;
  /** How long the service took, to the last byte. */
  tookMs?: number;
}

/** Of a request, and of a reply that a fault changes. Other bodies stream through, and are read only this far. */
export const MOST_BYTES = 32_000_000;

export interface Request {
  method: string;
  path: string;
  headers: HeaderMap;
  body: Buffer;
}

/** One request, and the service's own reply if it is asked for. */
export interface Exchange extends Request {
  /** The service gets the request once, however often this is called. With `changes`, it gets that one each time. */
  forward(changes?: Partial<Request>): Promise<Reply>;
  /** Sends the service a request of the harness's own. */
  aside?(request: Request): Promise<Reply>;
}

/** What the caller is sent in place of the real reply. */
export interface RewrittenReply extends Reply {
  symptom: string;
  /** The body is never ended. */
  stalls?: true;
  /** The body's events are spread over this long. */
  spreadMs?: number;
  /** The pause that it asks for. */
  coolDownMs?: number;
  /** The service did what it was asked to as far as this says, so the caller has no reason to call again. */
  wellFormed?: boolean;
  batch?: ExchangeRecord['batch'];
}

export function isStream({ headers }: Pick<Reply, 'headers'>): boolean {
  return String(headers['content-type']).startsWith('text/event-stream');
}

/** A stream's events, each with the blank line that ends it. */
export function eventsOf({ body }: Pick<Reply, 'body'>): string[] {
  return body.toString().split(/(?<=\n\r?\n)/);
}
