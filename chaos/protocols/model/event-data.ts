import { parseJson } from '../../core/parse-json.js';

// Not `.`, which also stops at the Unicode line separators that JSON may hold.
const DATA_LINE = /^data:([^\r\n]*)\r?\n?/gm;

/** The JSON in a server-sent event, if any. */
export function dataOf(event: string): unknown {
  return parseJson([...event.matchAll(DATA_LINE)].map(([, line]) => line).join('\n'));
}

/** The event with other data, and with its name and id as they were. */
export function withData(event: string, data: unknown): string {
  return `${event.replace(DATA_LINE, '').trim()}\ndata: ${JSON.stringify(data)}\n\n`.trimStart();
}

export function namedEvent(type: string, data: object = {}): string {
  return withData(`event: ${type}`, { type, ...data });
}
