import { createRequire } from 'node:module';

// The one path to it that every supported SDK has; `import` would need an extension for some of them.
const sdk = createRequire(import.meta.url)(
  '@temporalio/common/lib/proto-utils',
) as typeof import('@temporalio/common/proto-utils');

export const { historyFromJSON } = sdk;

/** A copy of protobuf messages, each of its own class, with the bytes of payloads' metadata in base64. */
function withMetadataEncoded(value: unknown, name?: string, parent?: string): unknown {
  if (value instanceof Uint8Array)
    return parent === 'metadata' ? Buffer.from(value).toString('base64') : value;
  if (Array.isArray(value)) return value.map((each) => withMetadataEncoded(each));
  if (typeof value !== 'object' || value === null) return value;
  const fields = Object.entries(value).map(([key, field]) => [key, withMetadataEncoded(field, key, name)]);
  return Object.assign(Object.create(Object.getPrototypeOf(value) as object), Object.fromEntries(fields));
}

/** SDK 1.13 throws on bytes in a payload's metadata, and 1.28 garbles base64 there, so no one form suits both. */
export const historyToJSON: typeof sdk.historyToJSON = (history) => {
  try {
    return sdk.historyToJSON(history);
  } catch {
    return sdk.historyToJSON(withMetadataEncoded(history) as typeof history);
  }
};
