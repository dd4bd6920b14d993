import { createRequire } from 'node:module';

// The one path to it that every supported SDK has; `import` would need an extension for some of them.
export const { historyFromJSON, historyToJSON } = createRequire(import.meta.url)(
  '@temporalio/common/lib/proto-utils',
) as typeof import('@temporalio/common/proto-utils');
