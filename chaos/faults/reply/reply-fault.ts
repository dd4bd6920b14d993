import type { Exchange, HeaderMap, RewrittenReply } from '../../protocols/http/exchange.js';

export interface ReplyFault {
  name: string;
  /** What it does, in one plain sentence for reports. */
  description: string;
  /** Its forms, if it has several. */
  modes?: string[];
  /** Resolves to nothing if there is nothing in this exchange for it to hit. */
  rewrite(
    exchange: Exchange,
    mode?: string,
  ): Promise<RewrittenReply | undefined> | RewrittenReply | undefined;
  /** It needs nothing of the exchange, so it is tried on any call: in its first mode, and as an outage if that is named. */
  everywhere?: 'once' | 'outage';
  /** The service has acted, and the caller cannot tell. */
  unknownOutcome?: true;
  /** It goes on for all of its activity's later calls. */
  endless?: true;
  /** The call succeeds all the same, so an outage would be the same trial. */
  harmless?: true;
  stalls?: true;
  repeats?: true;
  /** A sound caller may be unable to tell, so a suite has to ask for it. */
  undetectable?: true;
}

export function jsonReply(status: number, message: string, headers: HeaderMap = {}): RewrittenReply {
  const body = Buffer.from(JSON.stringify({ error: { message } }));
  return {
    status,
    body,
    headers: { 'content-type': 'application/json', ...headers },
    symptom: `the caller got ${status}`,
  };
}

export function formName(kind: string, mode?: string): string {
  return mode ? `${kind}.${mode}` : kind;
}
