import { createRequire } from 'node:module';

// The one path to it that every supported SDK has; `import` would need an extension for some of them.
const sdk = createRequire(import.meta.url)(
  '@temporalio/common/lib/proto-utils',
) as typeof import('@temporalio/common/proto-utils');

export const { historyFromJSON } = sdk;

function encodeMetadata(value: unknown, key?: string): void {
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return;
  const fields = value as Record<string, unknown>;
  for (const [name, field] of Object.entries(fields)) {
    if (key === 'metadata' && field instanceof Uint8Array)
      fields[name] = Buffer.from(field).toString('base64');
    else encodeMetadata(field, name);
  }
}

/** SDK 1.13 throws on the bytes in a payload's metadata. They are then turned into base64 first, in place. */
export const historyToJSON: typeof sdk.historyToJSON = (history) => {
  try {
    return sdk.historyToJSON(history);
  } catch {
    encodeMetadata(history);
    return sdk.historyToJSON(history);
  }
};
