import { createHash } from 'node:crypto';
import type { ExchangeRecord } from '../core/exchange-record.js';
import { MARK } from '../core/garbage.js';
import { REPLY_FORMS } from '../faults/reply/reply-faults.js';
import type { Exchange } from '../protocols/http/exchange.js';
import { isWrite } from '../protocols/http/http.js';
import type { Passed } from '../protocols/http/interceptor.js';
import { identifyWrite } from '../protocols/http/write-identity.js';
import { tokensOf } from '../protocols/model/completion.js';
import { modelCallOf, modelReplyOf, type ModelCall, type ModelReply } from '../protocols/model/model-call.js';

/** The stored transcripts in which a fault made the model say garbage. A request names one without showing it. */
const markedTranscripts = new Set<string | undefined>();

const isMarked = (data: unknown): boolean => JSON.stringify(data).includes(MARK);

/** A model may be shown its own bad reply, and what was wrong with it. */
function contextIsTainted({ context, own, continues }: ModelCall): boolean {
  return isMarked(context) && !isMarked(own) && !markedTranscripts.has(continues);
}

/** A stream has no usage if it broke off, or if its client had to ask for it and did not. */
function tokensSpent({ body }: Exchange, { tokens, content }: ModelReply): number {
  return tokens || tokensOf(body.toString() + JSON.stringify(content)).length;
}

/** An MCP client does not try this again. A later one ends another session, so it owes no pause. */
const endsSession = ({ method, headers }: Exchange): boolean =>
  method === 'DELETE' && headers['mcp-session-id'] !== undefined;

/** What the journal keeps of an exchange. It keeps none of its text, which may hold secrets. */
export async function measure({
  exchange,
  reply,
  rewritten,
}: Passed): Promise<Omit<ExchangeRecord, 'origin' | 'clockMs'>> {
  const call = modelCallOf(exchange);
  const said = call && reply && modelReplyOf(call, reply);
  if (said?.storedAs && (rewritten?.body.includes(MARK) || markedTranscripts.has(call?.continues)))
    markedTranscripts.add(said.storedAs);
  const taken = exchange.method !== 'GET' && reply !== undefined && reply.status < 300;
  const applied = !call && isWrite(exchange.method) && reply !== undefined && reply.status < 400;
  const fits: string[] = [];
  // Each fault is tried on a copy, to learn which have something to hit here.
  for (const [name, { fault, mode }] of reply ? REPLY_FORMS : [])
    if (await fault.rewrite({ ...exchange, forward: () => Promise.resolve(reply!) }, mode)) fits.push(name);
  return {
    model: call !== undefined,
    fits,
    status: (rewritten ?? reply)?.status,
    bytes: exchange.body.length,
    request: createHash('sha256').update(exchange.path).update(exchange.body).digest('hex').slice(0, 16),
    spoilt: rewritten !== undefined,
    tokens: said ? tokensSpent(exchange, said) : 0,
    tainted: call
      ? contextIsTainted(call)
      : taken && (exchange.path + exchange.body.toString()).includes(MARK),
    applied,
    write: applied ? identifyWrite(exchange, reply) : undefined,
    garbage: rewritten?.body.includes(MARK),
    stalled: rewritten?.stalls,
    coolDownMs: endsSession(exchange) ? undefined : rewritten?.coolDownMs,
  };
}
