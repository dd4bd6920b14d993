import { createHash } from 'node:crypto';
import { MARK } from '../core/garbage.js';
import type { ExchangeRecord } from '../core/journal.js';
import { parseJson } from '../core/parse-json.js';
import { completionOf, isModelCall } from '../faults/reply/payload.js';
import { REPLY_FORMS } from '../faults/reply/reply-faults.js';
import type { Exchange, Reply } from '../protocols/http/exchange.js';
import type { Passed } from '../protocols/http/interceptor.js';
import { tokensOf } from '../protocols/model/completion.js';

/** A model may be shown its own bad reply, and what was wrong with it. */
function contextIsTainted({ body }: Exchange): boolean {
  const { messages } = Object(parseJson(body)) as { messages?: { role?: string }[] };
  const marked = [messages ?? []].flat().filter((message) => JSON.stringify(message).includes(MARK));
  return marked.length > 0 && !marked.some(({ role }) => role === 'assistant');
}

/** A stream has no usage unless its client asks for it. */
function tokensSpent(exchange: Exchange, reply?: Reply): number {
  const { usage, choices } = (reply && completionOf(exchange, reply)) ?? {};
  if (!choices) return 0;
  return (
    usage?.total_tokens ?? tokensOf(exchange.body.toString() + JSON.stringify(choices[0].message)).length
  );
}

/** What the journal keeps of an exchange. It keeps none of its text, which may hold secrets. */
export async function measure({
  exchange,
  reply,
  rewritten,
}: Passed): Promise<Omit<ExchangeRecord, 'origin' | 'clockMs'>> {
  const model = isModelCall(exchange);
  const taken = exchange.method !== 'GET' && reply !== undefined && reply.status < 300;
  const fits: string[] = [];
  // Each fault is tried on a copy, to learn which have something to hit here.
  for (const [name, { fault, mode }] of reply ? REPLY_FORMS : [])
    if (await fault.rewrite({ ...exchange, forward: () => Promise.resolve(reply!) }, mode)) fits.push(name);
  return {
    model,
    fits,
    status: (rewritten ?? reply)?.status,
    bytes: exchange.body.length,
    request: createHash('sha256').update(exchange.path).update(exchange.body).digest('hex').slice(0, 16),
    spoilt: rewritten !== undefined,
    tokens: tokensSpent(exchange, reply),
    tainted: model
      ? contextIsTainted(exchange)
      : taken && (exchange.path + exchange.body.toString()).includes(MARK),
    coolDownMs: rewritten?.coolDownMs,
  };
}
