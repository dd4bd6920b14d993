// Finds the data in a reply, wherever its protocol puts it, and puts other data in its place.
import type { Change } from '../../core/garbage.js';
import { parseJson } from '../../core/parse-json.js';
import { eventsOf, isStream, type Exchange, type Reply } from '../../protocols/http/exchange.js';
import { dataOf, withData } from '../../protocols/model/event-data.js';
import { modelCallOf, modelReplyOf } from '../../protocols/model/model-call.js';

interface McpMessage {
  jsonrpc?: string;
  result?: { structuredContent?: unknown; content?: { text?: string }[] };
}

/** The reply with its data changed: a model's JSON answer or arguments, an MCP tool's result, or the JSON body. */
export async function changeData(exchange: Exchange, change: Change): Promise<Reply | undefined> {
  let changed = false;
  const data = (given: unknown): unknown => {
    const result = change(given);
    changed ||= JSON.stringify(result) !== JSON.stringify(given);
    return result;
  };
  const text = <Text extends string | null | undefined>(given: Text): Text | string => {
    const parsed = parseJson(given ?? '');
    return parsed === undefined ? given : JSON.stringify(data(parsed));
  };

  const document = (given: unknown): unknown => {
    if (typeof given !== 'object' || given === null) return given;
    const { jsonrpc, result } = given as McpMessage;
    if (!jsonrpc) return data(given);
    if (!result?.content) return given;
    const content = result.content.map((part) => ({ ...part, text: text(part.text) }));
    const structuredContent = result.structuredContent && data(result.structuredContent);
    return { ...given, result: { ...result, content, structuredContent } };
  };
  const event = (given: string): string => {
    const parsed = dataOf(given);
    return parsed === undefined ? given : withData(given, document(parsed));
  };

  const reply = await exchange.forward();
  if (reply.status >= 300) return undefined;
  const call = modelCallOf(exchange);
  if (call) {
    const said = modelReplyOf(call, reply);
    const rewritten = said?.unfinished ? undefined : said?.mapTexts(text);
    return changed ? rewritten : undefined;
  }
  const body = isStream(reply)
    ? eventsOf(reply).map(event).join('')
    : JSON.stringify(document(parseJson(reply.body)));
  return changed ? { ...reply, body: Buffer.from(body) } : undefined;
}
