import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Suite } from './suite.js';

/** Imports a suite file's default export, unchecked. */
export async function importSuite(file: string): Promise<Suite> {
  if (/\.[cm]?ts$/.test(file)) {
    // Path aliases come from the tsconfig.json nearest to the suite. tsx takes its path from here.
    const tsconfig = (await import('get-tsconfig')).getTsconfig(dirname(file));
    if (tsconfig) process.env.TSX_TSCONFIG_PATH = tsconfig.path;
    (await import('tsx/cjs/api')).register();
    (await import('tsx/esm/api')).register();
  }
  const { default: exported } = (await import(pathToFileURL(file).href)) as {
    default?: Suite & { default?: Suite };
  };
  // Compiled to CommonJS, a default export is one level further down.
  return (exported?.default ?? exported)!;
}
