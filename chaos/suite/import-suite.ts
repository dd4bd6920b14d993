import { pathToFileURL } from 'node:url';
import type { Suite } from './suite.js';

let unregister: (() => unknown)[] = [];

/** Path aliases come from the tsconfig.json nearest to the suite, so each suite gets a loader of its own. */
async function loadTypeScriptFor(file: string): Promise<void> {
  for (const undo of unregister) await undo();
  const tsconfig = (await import('./find-module.js')).nearestTsconfig(file)?.path;
  // tsx's CommonJS hook takes the path from nowhere else.
  process.env.TSX_TSCONFIG_PATH = tsconfig ?? '';
  unregister = [
    (await import('tsx/cjs/api')).register(),
    (await import('tsx/esm/api')).register({ tsconfig }),
  ];
}

/** Imports a suite file's default export, unchecked. */
export async function importSuite(file: string): Promise<Suite> {
  if (/\.[cm]?ts$/.test(file)) await loadTypeScriptFor(file);
  const { default: exported } = (await import(pathToFileURL(file).href)) as {
    default?: Suite & { default?: Suite };
  };
  // Compiled to CommonJS, a default export is one level further down.
  return (exported?.default ?? exported)!;
}
