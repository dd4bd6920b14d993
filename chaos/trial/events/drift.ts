import { changeTypes, isRecord, renameKeys } from '../../core/garbage.js';
import { parseJson } from '../../core/parse-json.js';

/** What names an event, in a body that has no `data`. A consumer could not keep a dead letter without it. */
const NAMING = /^(specversion|id|type|source|subject|time)$/;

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
