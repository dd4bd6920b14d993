// Reads a body of any common format as plain data, so that one search finds a key or an id in all of them.
import { brotliDecompressSync, inflateRawSync, unzipSync } from 'node:zlib';
import { isRecord } from '../../core/garbage.js';
import { parseJson } from '../../core/parse-json.js';
import { dataOf } from '../model/event-data.js';
import { readProtobuf } from '../protobuf.js';
import { eventsOf, isStream, MOST_BYTES, type Reply } from './exchange.js';
import { grpcMessages, isGrpc } from './grpc.js';

/** A value in a body, with the names and indexes that lead to it. */
export type Leaf = [path: string[], value: string];

const MOST_DEPTH = 64;
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[-\d.eE+]+/g;
const FORM = /^[^\s=&]+=\S*$/;

function decompress(bytes: Buffer, coding: string): Buffer {
  const ways =
    coding === 'br' ? [brotliDecompressSync] : /gzip|deflate/.test(coding) ? [unzipSync, inflateRawSync] : [];
  for (const way of ways) {
    try {
      return way(bytes, { maxOutputLength: MOST_BYTES });
    } catch {
      // What cannot be read is still compared by its bytes.
    }
  }
  return bytes;
}

/** Text stays text, unless it is a JSON document. */
function jsonOrText(text: string): unknown {
  if (!/^\s*[[{"]/.test(text)) return text;
  const data = parseJson(text);
  if (data === undefined || !/[:,[]\s*\d{16}/.test(text)) return data ?? text;
  // As numbers, two 64-bit ids could round to the same one.
  return parseJson(text.replace(JSON_TOKEN, (token) => (/^\d{16,}$/.test(token) ? `"${token}"` : token)));
}

function byName(pairs: Iterable<[string, string]>): Record<string, unknown> {
  const fields = new Map<string, unknown[]>();
  for (const [name, value] of pairs)
    (fields.get(name) ?? fields.set(name, []).get(name)!).push(jsonOrText(value));
  return Object.fromEntries(
    [...fields].map(([name, values]) => [name, values.length > 1 ? values : values[0]]),
  );
}

export function formData(text: string): Record<string, unknown> {
  return byName(new URLSearchParams(text));
}

function multipartData(body: Buffer, boundary: string): Record<string, unknown> {
  const parts = `\r\n${body.toString('latin1')}`.split(`\r\n--${boundary}`).slice(1, -1);
  return byName(
    parts.map((part) => {
      const end = part.indexOf('\r\n\r\n');
      return [/\bname="?([^";\r]*)/i.exec(part.slice(0, end))?.[1] ?? '', part.slice(end + 4)];
    }),
  );
}

export function bodyData(message: Pick<Reply, 'headers' | 'body'>): unknown {
  const { headers } = message;
  const type = String(headers['content-type']);
  const body = decompress(message.body, String(headers['content-encoding']).toLowerCase());
  const protobuf = (bytes: Buffer): unknown => readProtobuf(bytes) ?? bytes.toString('latin1');
  if (isGrpc(headers)) {
    const messages = grpcMessages(body)
      .map(({ bytes, compressed }) =>
        compressed ? decompress(bytes, String(headers['grpc-encoding'])) : bytes,
      )
      .map((bytes) => (type.includes('json') ? jsonOrText(bytes.toString()) : protobuf(bytes)));
    return messages.length === 1 ? messages[0] : messages;
  }
  if (/[/+-]proto(buf)?\b/.test(type)) return protobuf(body);
  const boundary = /^multipart\/.*boundary="?([^";]+)/i.exec(type)?.[1];
  if (boundary) return multipartData(body, boundary);
  // The last event of a stream has its result.
  if (isStream(message)) return eventsOf({ body }).map(dataOf).findLast(isRecord);
  // Clients often send JSON or a form under another type, or under none.
  const data = jsonOrText(body.toString(body.includes(0) ? 'latin1' : 'utf8'));
  return typeof data === 'string' && (type.includes('urlencoded') || FORM.test(data)) ? formData(data) : data;
}

/** Its strings and numbers, the shallowest first. */
export function leavesOf(data: unknown): Leaf[] {
  const leaves: Leaf[] = [];
  const queue: [string[], unknown][] = [[[], data]];
  for (const [path, value] of queue) {
    if (typeof value === 'string' || typeof value === 'number') leaves.push([path, String(value)]);
    else if (typeof value === 'object' && value && path.length < MOST_DEPTH)
      for (const [name, inner] of Object.entries(value)) queue.push([[...path, name], inner]);
  }
  return leaves;
}
