/** Injected garbage carries this, so that it can be recognised wherever it ends up. */
export const MARK = 'saga-chaos-drift';

export type Change = (data: unknown) => unknown;

/** Changes every value that is not an object or an array. */
export function eachLeaf(change: Change): Change {
  const walk: Change = (data) => {
    if (Array.isArray(data)) return data.map(walk);
    if (typeof data !== 'object' || data === null) return change(data);
    return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, walk(value)]));
  };
  return walk;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

// Every field drifts, not one: the harness does not know which are optional, and a receiver may rightly
// accept data in which only those changed.
export const changeTypes = eachLeaf((leaf) => (typeof leaf === 'string' ? { [MARK]: leaf } : MARK));

export const renameKeys: Change = (data) =>
  isRecord(data)
    ? Object.fromEntries(Object.entries(data).map(([key, value]) => [`${MARK}-${key}`, value]))
    : data;
