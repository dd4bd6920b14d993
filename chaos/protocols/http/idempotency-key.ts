import { formData, leavesOf } from './body-data.js';

/** With no punctuation. A setting such as `dedupWindow` is no key, although it is the same on every request. */
const KEY_NAME =
  /idempoten(cy|ce)$|(idempoten|dedup)[a-z]*(key|token|id|ref|reference)(bin)?$|^(paypal|repeatability)requestid$|^client(request)?token$/;
const NO_KEY = /^(true|false|)$/i;
/** An argument that is written into a GraphQL document. */
const ARGUMENT = /\b(\w+)\s*:\s*"([^"]*)"/g;

export function isKeyName(name: string): boolean {
  return KEY_NAME.test(name.toLowerCase().replace(/[^a-z]/g, ''));
}

/** Clients give headers as an object, as a map, as pairs, or as a flat list of names and values. */
export function headerIn(headers: unknown, named: (name: string) => boolean): string | undefined {
  const isMap = headers instanceof Map || headers instanceof Headers;
  const given: unknown[] = Array.isArray(headers)
    ? headers
    : isMap
      ? [...headers]
      : Object.entries(headers ?? {});
  const flat = Array.isArray(given[0]) ? given.flat() : given;
  const name = flat.findIndex((each, index) => index % 2 === 0 && named(String(each)) && flat[index + 1]);
  return name < 0 ? undefined : String(flat[name + 1]);
}

/** A batch may have a key for each item. They then count as one. */
function keyInData(data: unknown): string | undefined {
  const keys = leavesOf(data)
    .flatMap(([path, value]) => [
      [path.at(-1) ?? '', value],
      ...(path.at(-1) === 'query' ? [...value.matchAll(ARGUMENT)].map((match) => match.slice(1)) : []),
    ])
    .flatMap(([name, value]) => (isKeyName(name!) && !NO_KEY.test(value!) ? value! : []));
  return keys.length > 0 ? keys.join(' ') : undefined;
}

export function queryOf(path: string): Record<string, unknown> {
  return path.includes('?') ? formData(path.slice(path.indexOf('?'))) : {};
}

/** A request's idempotency key, or `null`. `data` is its body, if that is known yet. */
export function findKey(headers: unknown, path: string, data?: unknown): string | null {
  const header = headerIn(headers, isKeyName);
  return header && !NO_KEY.test(header) ? header : (keyInData(queryOf(path)) ?? keyInData(data) ?? null);
}
