import type { Payload } from '@temporalio/common';

function typeOf({ metadata, data }: Payload): string {
  const decode = (bytes?: Uint8Array | null): string => String.fromCharCode(...(bytes ?? []).slice(0, 4096));
  const [type, json] = [decode(metadata?.type), decode(data)];
  if (type === 'KeywordList' || (type && !json.startsWith('['))) return type;
  // The untyped API sends a list whatever the type, or no type at all, so only the value can tell.
  if (/^\[?-?\d/.test(json)) return 'Double';
  if (/^\[?(true|false)/.test(json)) return 'Bool';
  return json.includes('","') ? 'KeywordList' : 'Keyword';
}

/** The type of each search attribute that a command or a request sets, as Temporal names it. */
export function attributeTypes(fields: [string, Payload][]): Record<string, string> {
  return Object.fromEntries(fields.map(([name, value]) => [name, typeOf(value)]));
}
