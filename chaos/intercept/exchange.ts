export type HeaderMap = Record<string, string | string[] | undefined>;

/** Injected garbage carries this, so that it can be recognised wherever it ends up. */
export const MARK = 'saga-chaos-drift';

export interface Reply {
  status: number;
  headers: HeaderMap;
  body: Buffer;
  /** How long the service took, to the last byte. */
  tookMs?: number;
}

/** One request, and the service's own reply if it is asked for. */
export interface Exchange {
  method: string;
  path: string;
  headers: HeaderMap;
  body: Buffer;
  /** The service gets the request once, however often this is called. */
  forward(): Promise<Reply>;
}

/** What the caller is sent in place of the real reply. */
export interface Spoilt extends Reply {
  symptom: string;
  /** The body is never ended. */
  stalls?: true;
  /** The body's events are spread over this long. */
  spreadMs?: number;
  /** The pause that it asks for. */
  coolDownMs?: number;
}

export interface HttpFault {
  name: string;
  /** Its forms, if it has several. */
  modes?: string[];
  /** Resolves to nothing if there is nothing in this exchange for it to hit. */
  strike(exchange: Exchange, mode?: string): Promise<Spoilt | undefined> | Spoilt | undefined;
  /** The service has acted, and the caller cannot tell. */
  unknownOutcome?: true;
  /** It goes on for all of its activity's later calls. */
  endless?: true;
  /** The call succeeds all the same, so an outage would be the same trial. */
  harmless?: true;
  stalls?: true;
  /** A sound caller may be unable to tell, so a suite has to ask for it. */
  undetectable?: true;
}

export function jsonReply(status: number, message: string, headers: HeaderMap = {}): Spoilt {
  const body = Buffer.from(JSON.stringify({ error: { message } }));
  return {
    status,
    body,
    headers: { 'content-type': 'application/json', ...headers },
    symptom: `the caller got ${status}`,
  };
}

export function isStream({ headers }: Pick<Reply, 'headers'>): boolean {
  return String(headers['content-type']).startsWith('text/event-stream');
}

/** A stream's events, each with the blank line that ends it. */
export function eventsOf({ body }: Reply): string[] {
  return body.toString().split(/(?<=\n\r?\n)/);
}
