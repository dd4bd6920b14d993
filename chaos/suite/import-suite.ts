import { pathToFileURL } from 'node:url';
import type { Suite } from './suite.js';

/** Imports a suite file's default export, unchecked. */
export async function importSuite(file: string): Promise<Suite> {
  if (/\.[cm]?ts$/.test(file)) {
    (await import('tsx/cjs/api')).register();
    (await import('tsx/esm/api')).register();
  }
  const { default: exported } = (await import(pathToFileURL(file).href)) as {
    default?: Suite & { default?: Suite };
  };
  // Compiled to CommonJS, a default export is one level further down.
  return (exported?.default ?? exported)!;
}
