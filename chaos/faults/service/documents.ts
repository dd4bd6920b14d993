// JSON bodies as data that can be changed and written back with nothing else lost.
import { isRecord } from '../../core/garbage.js';
import { parseJson } from '../../core/parse-json.js';
import { bodyData, leavesOf } from '../../protocols/http/body-data.js';
import { resultOf } from '../../protocols/http/envelopes.js';
import type { Reply, Request } from '../../protocols/http/exchange.js';
import { looksLikeId, segmentsOf } from '../../protocols/http/http.js';
import { queryOf } from '../../protocols/http/idempotency-key.js';
import { madeIds } from '../../protocols/http/made-ids.js';

export type Fields = Record<string, unknown>;
type Message = Pick<Reply, 'headers' | 'body'>;

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
/** A number that would not survive parsing, such as a 64-bit id, is carried as a text that begins with this. */
const EXACT = '\\u0000#';
/** A caller may check the bytes against these, or they mark a stored file, which no service rewrites. */
const SEALS = /md5|digest|checksum|crc32|signature|^accept-ranges$|^content-(encoding|disposition)$/;
const MOST_DEPTH = 4;

/** Nothing unless the body is a JSON object or list. */
export function documentOf({ body }: Pick<Message, 'body'>): Fields | unknown[] | undefined {
  const text = body.toString();
  if (!/^\s*[[{]/.test(text)) return undefined;
  const keep = (token: string): string =>
    token.startsWith('"') || String(Number(token)) === token ? token : `"${EXACT}${token}"`;
  return parseJson(text.replace(TOKEN, keep)) as Fields | undefined;
}

/** The document of a successful reply that a service could have worded otherwise. */
export function openReply(reply: Reply): Fields | unknown[] | undefined {
  const isSealed = Object.keys(reply.headers).some((name) => SEALS.test(name));
  return reply.status >= 300 || isSealed ? undefined : documentOf(reply);
}

export function bytesOf(document: unknown): Buffer {
  return Buffer.from(JSON.stringify(document).replace(/"\\u0000#([\d.eE+-]+)"/g, '$1'));
}

/** Each field in a document's objects with the object that has it, the shallowest first. It does not enter lists. */
export function fieldsIn(document: unknown): { holder: Fields; name: string; path: string[] }[] {
  const own = (holder: unknown, above: string[]): ReturnType<typeof fieldsIn> =>
    isRecord(holder) && above.length < MOST_DEPTH
      ? Object.keys(holder).map((name) => ({ holder, name, path: [...above, name] }))
      : [];
  const fields = own(document, []);
  for (const { holder, name, path } of fields) fields.push(...own(holder[name], path));
  return fields;
}

/** The values in a request's path, query and body, by their places. */
export function valuesIn(request: Request): Map<string, string> {
  const data = { path: segmentsOf(request.path), query: queryOf(request.path), body: bodyData(request) };
  return new Map(leavesOf(data).map(([path, value]) => [path.join('.'), value]));
}

export function mentions(request: Request, value: string | undefined): boolean {
  return value !== undefined && [...valuesIn(request).values()].includes(value);
}

export const idsIn = (request: Request): string[] => [...valuesIn(request).values()].filter(looksLikeId);

/** The id of what a write made, if its reply names one. */
export function madeId(request: Request, reply: Reply): string | undefined {
  const { id, values } = madeIds(request, bodyData(request), reply.headers, resultOf(bodyData(reply)));
  return id ?? values[0]?.[1];
}

/** A word in the case that the service writes its others in. */
export function casedLike(usual: string, word: string): string {
  if (usual === usual.toUpperCase()) return word.toUpperCase();
  return /^[A-Z]/.test(usual) ? word[0]!.toUpperCase() + word.slice(1) : word;
}

const STATUS = /^(status|state)$|[_-](status|state)$/i;

export const namesStatus = (name: string): boolean => STATUS.test(name) || /[a-z](Status|State)$/.test(name);
