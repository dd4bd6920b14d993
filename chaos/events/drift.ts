import { MARK } from '../intercept/exchange.js';
import { eachLeaf } from '../intercept/payload.js';
import type { Change } from '../intercept/payload.js';
import { parseJson } from '../parse-json.js';

/** What names an event, in a body that has no `data`. A consumer could not keep a dead letter without it. */
const NAMING = /^(specversion|id|type|source|subject|time)$/;

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

// Every field drifts, not one: the harness does not know which are optional, and a consumer may rightly
// accept an event in which only those changed.
export const changeTypes = eachLeaf((leaf) => (typeof leaf === 'string' ? { [MARK]: leaf } : MARK));

export const renameKeys: Change = (data) =>
  isRecord(data)
    ? Object.fromEntries(Object.entries(data).map(([key, value]) => [`${MARK}-${key}`, value]))
    : data;

/** The body as each kind of drift leaves it, for those that change it. Only its `data` drifts, if it has one. */
export function driftsOf(
  body: Buffer,
  invalidData?: (data: unknown, event: unknown) => unknown,
): Map<string, Buffer> {
  const event = parseJson(body);
  if (!isRecord(event)) return new Map();
  const bare = !('data' in event || 'specversion' in event);
  const part = (naming: boolean): object =>
    Object.fromEntries(Object.entries(event).filter(([key]) => NAMING.test(key) === naming));
  const data = bare ? part(false) : (event.data ?? null);
  if (data === null) return new Map();

  const drifted = {
    type: changeTypes(data),
    key: renameKeys(data),
    value: invalidData?.(structuredClone(data), event) ?? data,
  };
  return new Map(
    Object.entries(drifted)
      .filter(([, changed]) => JSON.stringify(changed) !== JSON.stringify(data))
      .map(([mode, changed]) => [
        mode,
        Buffer.from(
          JSON.stringify(bare ? { ...part(true), ...(changed as object) } : { ...event, data: changed }),
        ),
      ]),
  );
}
