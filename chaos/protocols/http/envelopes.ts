// GraphQL and JSON-RPC send everything as a POST and answer with 200, so their envelopes say what HTTP would have.
import { isRecord } from '../../core/garbage.js';
import { parseJson } from '../../core/parse-json.js';
import type { Request } from './exchange.js';

type Fields = Record<string, unknown>;

const GRAPHQL_FIELDS = ['query', 'variables', 'operationName', 'extensions'];
const GRAPHQL_IGNORED = /"""[^]*?"""|"[^"\\]*(?:\\.[^"\\]*)*"|#.*/g;
const MCP_ASKS =
  /^(initialize|ping|server\/discover|notifications\/.+|(tools|prompts|resources|resources\/templates|tasks)\/list|resources\/(read|subscribe|unsubscribe)|prompts\/get|tasks\/(get|result)|completion\/complete|logging\/setLevel)$/;
const INTERNAL_ERRORS: unknown[] = [-32603, 'INTERNAL_SERVER_ERROR'];

/** The type of the operation that a GraphQL request runs. Nothing for any other `query`, such as one in SQL. */
function graphqlOperation(message: unknown): string | undefined {
  if (!isRecord(message) || typeof message.query !== 'string') return undefined;
  if (Object.keys(message).some((name) => !GRAPHQL_FIELDS.includes(name)) || parseJson(message.query))
    return undefined;
  let [outline, depth] = ['', 0];
  for (const character of message.query.replace(GRAPHQL_IGNORED, ' ')) {
    if ('{('.includes(character)) depth++;
    else if ('})'.includes(character)) outline += --depth === 0 && character === '}' ? '}' : '';
    else if (depth === 0) outline += character;
  }
  const definitions = outline
    .split('}')
    .map((head) => head.match(/\w+/g) ?? ['query'])
    .slice(0, -1);
  if (!definitions.every(([type]) => /^(query|mutation|subscription|fragment)$/.test(type!)))
    return undefined;
  const operations = definitions.filter(([type]) => type !== 'fragment');
  const named = operations.find(([, name]) => name && name === message.operationName);
  return (named ?? operations.find(([type]) => type === 'mutation') ?? operations[0])?.[0];
}

const isJsonRpc = (message: unknown): message is Fields => isRecord(message) && 'jsonrpc' in message;

function isMcp({ headers }: Request, { params }: Fields): boolean {
  return (
    'mcp-session-id' in headers ||
    'mcp-protocol-version' in headers ||
    String(headers.accept).includes('text/event-stream') ||
    (isRecord(params) && 'protocolVersion' in params)
  );
}

/** The messages of a request, which may be a batch. */
function messagesOf({ headers }: Request, data: unknown): unknown[] {
  return /^application\/graphql(;|$)/.test(String(headers['content-type']))
    ? [{ query: data }]
    : [data].flat();
}

export function envelopeOnlyAsks(request: Request, data: unknown): boolean {
  if (request.method === 'DELETE' && 'mcp-session-id' in request.headers) return true;
  const asks = (message: unknown): boolean =>
    isJsonRpc(message)
      ? // One with no method answers the server.
        isMcp(request, message) && (typeof message.method !== 'string' || MCP_ASKS.test(message.method))
      : (graphqlOperation(message) ?? 'mutation') !== 'mutation';
  const messages = messagesOf(request, data);
  return request.method === 'POST' && messages.length > 0 && messages.every(asks);
}

/** A JSON-RPC id only pairs a reply with its request, and a retry has another. */
export function withoutRpcId(data: unknown): unknown {
  if (Array.isArray(data))
    return data.map((each) => (isJsonRpc(each) ? withoutRpcId(each) : each) as unknown);
  return isJsonRpc(data) ? { ...data, id: undefined } : data;
}

/** What a reply that is only an error says of the write. Nothing for any other reply. */
export function envelopeError(
  request: Request,
  data: unknown,
  reply: unknown,
): 'refused' | 'unsure' | undefined {
  const graphql = messagesOf(request, data).some(
    (message) => graphqlOperation(message) ?? (isRecord(message) && isRecord(message.extensions)),
  );
  function errorsOf(answer: unknown): unknown[] {
    if (isJsonRpc(answer)) {
      const { error, result } = answer;
      return error ? [error] : isRecord(result) && result.isError === true ? [result] : [];
    }
    if (!graphql || !isRecord(answer) || !Array.isArray(answer.errors)) return [];
    return Object.values(answer.data ?? {}).every((field) => field === null) ? answer.errors : [];
  }
  const errors = [reply].flat().map(errorsOf);
  if (errors.length === 0 || errors.some(({ length }) => length === 0)) return undefined;
  const codes = errors
    .flat()
    .filter(isRecord)
    .map(({ code, extensions }) => (isRecord(extensions) ? extensions.code : code));
  return codes.some((code) => INTERNAL_ERRORS.includes(code)) ? 'unsure' : 'refused';
}

/** What a JSON-RPC call or an MCP tool returned. Any other reply is its own result. */
export function resultOf(reply: unknown): unknown {
  if (!isJsonRpc(reply)) return reply;
  const { result } = reply;
  if (!isRecord(result) || !Array.isArray(result.content)) return result;
  const [part] = result.content as unknown[];
  return (
    result.structuredContent ?? (isRecord(part) ? (parseJson(String(part.text)) ?? part.text) : undefined)
  );
}
