import { readFileSync } from 'node:fs';
import { createRequire, register } from 'node:module';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { nearestManifest } from './nearest-manifest.js';
import type { Suite } from './suite.js';

let unregister: (() => unknown)[] = [];

/** Path aliases come from the tsconfig.json nearest to the suite, so each suite gets a loader of its own. */
export async function loadTypeScriptFor(file: string): Promise<void> {
  const manifest = nearestManifest(file);
  if (manifest && readFileSync(manifest, 'utf8').startsWith('\ufeff'))
    register('./format-hook.js', import.meta.url);
  for (const undo of unregister) await undo();
  const found = (await import('./find-module.js')).nearestTsconfig(file);
  const tsconfig = found?.path;
  // tsx's CommonJS hook takes the path from nowhere else.
  process.env.TSX_TSCONFIG_PATH = tsconfig ?? '';
  unregister = [
    (await import('tsx/cjs/api')).register(),
    (await import('tsx/esm/api')).register({ tsconfig }),
  ];
  if (found?.config.compilerOptions?.emitDecoratorMetadata)
    unregister.unshift(compileDecorators(found.config.compilerOptions));
}

/** NestJS injects by the types that decorators record, which tsx leaves out. Returns the function that undoes this. */
function compileDecorators(settings: object): () => void {
  const require = createRequire(import.meta.url);
  const { extensions } = require;
  const plain = extensions['.ts']!;
  extensions['.ts'] = (module, file): unknown => {
    const source = readFileSync(file, 'utf8');
    if (!/^\s*@\w/m.test(source)) return plain(module, file);
    const ts = require('typescript') as typeof import('typescript');
    const { options } = ts.convertCompilerOptionsFromJson(settings, dirname(file));
    const compilerOptions = { ...options, module: ts.ModuleKind.CommonJS, moduleResolution: undefined };
    const { outputText } = ts.transpileModule(source, { compilerOptions, fileName: file });
    return (module as unknown as { _compile(code: string, file: string): unknown })._compile(
      outputText,
      file,
    );
  };
  return () => (extensions['.ts'] = plain);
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
