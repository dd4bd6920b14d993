// In CloudEvents' binary mode, the attributes are a message's headers, and its body is the data alone.
import { isUtf8 } from 'node:buffer';

/** A message's headers, with its content type as `content-type`. */
export type MessageHeaders = Record<string, unknown>;

/** The prefixes of the HTTP, Kafka and AMQP bindings. */
const ATTRIBUTE = /^(ce-|ce_|cloudevents[_:])([a-z\d]+)$/;
const INTEGERS = /^(subjectsequence|budget(hops|tokens|calls))$/;

function textOf(value: unknown): unknown {
  if (Array.isArray(value)) return textOf(value.at(-1));
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  // As amqplib decodes a timestamp, which is in seconds.
  const { '!': type, value: seconds } = Object(value) as { '!'?: string; value?: unknown };
  return type === 'timestamp' && typeof seconds === 'number' ? new Date(1000 * seconds).toJSON() : value;
}

/** The official SDKs do not all percent-encode, so a lone `%` and raw UTF-8 are taken as they are. */
function decodeHttp(value: string): string {
  const bytes = Buffer.from(value, 'latin1');
  const text = bytes.toString('latin1') === value && isUtf8(bytes) ? bytes.toString() : value;
  const unquoted = /^"(.*)"$/s.exec(text)?.[1]?.replace(/\\(.)/gs, '$1') ?? text;
  return unquoted.replace(/(%[\da-f]{2})+/gi, decodeURIComponent);
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** As a member of a JSON object. JSON is put in as it came, so that a dead letter shows what was sent. */
function dataMember(body: Buffer, contentType: string): string {
  const saysJson = /^[^;]*[/+]json\s*(;|$)/i.test(contentType);
  const saysText = saysJson || /^text\/|^[^;]*[/+]xml\s*(;|$)/i.test(contentType);
  if (!saysText || !isUtf8(body)) return `"data_base64":"${body.toString('base64')}"`;
  const text = new TextDecoder().decode(body);
  // The JavaScript SDK sends a string with no quotes. The schema decides whether one will do.
  return `"data":${saysJson && isJson(text) ? text : JSON.stringify(text)}`;
}

/** The message as one JSON document, which can be stored. One that is not in binary mode is left as it is. */
export function structured(body: Buffer, headers: MessageHeaders): Buffer {
  // Sorted, so that two copies of an event have the same bytes.
  const named = new Map(
    Object.keys(headers)
      .map((name) => [name.toLowerCase(), textOf(headers[name])] as const)
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );
  const given = named.get('content-type');
  const contentType = typeof given === 'string' ? given : undefined;
  if (contentType?.toLowerCase().startsWith('application/cloudevents')) return body;

  const attributes: Record<string, unknown> = {};
  for (const [header, value] of named) {
    const [, prefix, name] = ATTRIBUTE.exec(header) ?? [];
    if (!name || name === 'data') continue;
    try {
      const text = prefix === 'ce-' && typeof value === 'string' ? decodeHttp(value) : value;
      attributes[name] = INTEGERS.test(name) && /^-?\d+$/.test(String(text)) ? Number(text) : text;
    } catch {
      attributes[name] = value;
      attributes.saga_chaos_error = `the header ${header} is not percent-encoded UTF-8`;
    }
  }
  if (!('specversion' in attributes)) return body;
  const type = (attributes.datacontenttype = contentType ?? attributes.datacontenttype);
  const json = JSON.stringify(attributes);
  if (body.length === 0) return Buffer.from(json);
  return Buffer.from(
    `${json.slice(0, -1)},${dataMember(body, typeof type === 'string' ? type : 'application/json')}}`,
  );
}
