import { createHash } from 'node:crypto';
import type { ExchangeRecord } from '../core/exchange-record.js';
import { MARK } from '../core/garbage.js';
import { REPLY_FORMS } from '../faults/reply/reply-faults.js';
import type { Request } from '../protocols/http/exchange.js';
import type { Passed } from '../protocols/http/interceptor.js';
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
function tokensSpent({ body }: Request, { tokens, content }: ModelReply): number {
  return tokens || tokensOf(body.toString() + JSON.stringify(content)).length;
}

/** An MCP client does not try this again. A later one ends another session, so it owes no pause. */
const endsSession = ({ method, headers }: Request): boolean =>
  method === 'DELETE' && headers['mcp-session-id'] !== undefined;

/** Tries each fault on a copy, to learn which have something to hit here. */
export async function fittingFaults({ request, reply, partial }: Passed): Promise<string[]> {
  const fits: string[] = [];
  for (const [name, { fault, mode }] of reply && !partial ? REPLY_FORMS : [])
    if (await fault.rewrite({ ...request, forward: () => Promise.resolve(reply!) }, mode)) fits.push(name);
  return fits;
}

/** What the journal keeps of an exchange. It keeps none of its text, which may hold secrets. */
export function measure({
  request,
  reply,
  rewritten,
}: Passed): Omit<ExchangeRecord, 'origin' | 'clockMs' | 'fits'> {
  const call = modelCallOf(request);
  const said = call && reply && modelReplyOf(call, reply);
  if (said?.storedAs && (rewritten?.body.includes(MARK) || markedTranscripts.has(call?.continues)))
    markedTranscripts.add(said.storedAs);
  const taken = request.method !== 'GET' && reply !== undefined && reply.status < 300;
  return {
    model: call !== undefined,
    tool: said ? said.firstCall?.name : undefined,
    status: (rewritten ?? reply)?.status,
    bytes: request.body.length,
    request: createHash('sha256').update(request.path).update(request.body).digest('hex').slice(0, 16),
    spoilt: rewritten !== undefined && !rewritten.wellFormed,
    batch: rewritten?.batch,
    tokens: said ? tokensSpent(request, said) : 0,
    tainted: call
      ? contextIsTainted(call)
      : taken && (request.path.includes(MARK) || request.body.includes(MARK)),
    garbage: rewritten?.body.includes(MARK),
    stalled: rewritten?.stalls,
    coolDownMs: endsSession(request) ? undefined : rewritten?.coolDownMs,
  };
}
