// Finds the data in a reply, wherever its protocol puts it, and puts other data in its place.
import type { Change } from '../../core/garbage.js';
import { parseJson } from '../../core/parse-json.js';
import { eventsOf, isStream, type Exchange, type Reply } from '../../protocols/http/exchange.js';
import { fromChunks, toEvents, type Completion } from '../../protocols/model/completion.js';

export function isModelCall({ path }: Pick<Exchange, 'path'>): boolean {
  return /\/chat\/completions(\?|$)/.test(path);
}

function documentsOf(reply: Reply): unknown[] {
  if (reply.status >= 300) return [];
  const texts = isStream(reply)
    ? eventsOf(reply).map((event) => /^data:(.*)/m.exec(event)?.[1] ?? '')
    : [reply.body.toString()];
  return texts.map(parseJson).filter((each) => typeof each === 'object' && each !== null);
}

export function completionOf(exchange: Exchange, reply: Reply): Completion | undefined {
  const documents = isModelCall(exchange) ? documentsOf(reply) : [];
  if (!documents.some((each) => (each as Partial<Completion>).choices?.[0])) return undefined;
  return isStream(reply) ? fromChunks(documents) : (documents[0] as Completion);
}

/** The model's reply with its message changed. Nothing if it is no model's, or if `change` returns nothing. */
export async function changeMessage(
  exchange: Exchange,
  change: (message: Completion['choices'][0]['message']) => Partial<typeof message> | undefined,
): Promise<Reply | undefined> {
  if (!isModelCall(exchange)) return undefined;
  const reply = await exchange.forward();
  const completion = completionOf(exchange, reply);
  const changed = completion?.choices[0].message && change(completion.choices[0].message);
  if (!changed) return undefined;
  const message = { role: 'assistant' as const, content: null, ...changed };
  const rewritten: Completion = {
    ...completion,
    choices: [{ index: 0, message, finish_reason: message.tool_calls?.length ? 'tool_calls' : 'stop' }],
  };
  return {
    ...reply,
    body: Buffer.from(isStream(reply) ? toEvents(rewritten).join('') : JSON.stringify(rewritten)),
  };
}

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

  if (isModelCall(exchange))
    return changeMessage(exchange, ({ content, tool_calls: calls }) => {
      const tool_calls = calls?.map((call) => ({
        ...call,
        function: { ...call.function, arguments: text(call.function.arguments) },
      }));
      const message = { content: text(content), tool_calls };
      return changed ? message : undefined;
    });

  const document = (given: unknown): unknown => {
    const { jsonrpc, result } = given as McpMessage;
    if (!jsonrpc) return data(given);
    if (!result?.content) return given;
    const content = result.content.map((part) => ({ ...part, text: text(part.text) }));
    const structuredContent = result.structuredContent && data(result.structuredContent);
    return { ...(given as object), result: { ...result, content, structuredContent } };
  };
  const reply = await exchange.forward();
  const documents = documentsOf(reply).map((each) => JSON.stringify(document(each)));
  const body = isStream(reply) ? documents.map((each) => `data: ${each}\n\n`).join('') : documents[0];
  return changed ? { ...reply, body: Buffer.from(body!) } : undefined;
}
