// The code that a project's package takes from the rest of its workspace. Its database and its settings are often there.
import { realpathSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import ts from 'typescript';
import { installedFolder, manifestIn, readText } from './package.js';

/** The other packages of the workspace that a package needs, each after those that it needs itself. */
export function linkedPackages(folder = '.', seen = new Set([realpathSync(folder)])): string[] {
  const { dependencies, peerDependencies } = manifestIn(folder);
  const names = Object.keys({ ...peerDependencies, ...dependencies }).filter((name) => name !== 'saga-chaos');
  return names.flatMap((name) => {
    const linked = realpathSync(installedFolder(name, folder) ?? folder);
    if (linked.includes('/node_modules/') || seen.has(linked)) return [];
    return [...linkedPackages(linked, seen.add(linked)), linked];
  });
}

/**
 * By their paths from the project's folder. A linked package may not be built yet, so all of its source counts.
 * Otherwise the imports are followed, as a `paths` alias may lead anywhere.
 */
export function libraryTexts(
  own: Map<string, string>,
  options: ts.CompilerOptions,
  sourcesIn: (folder: string) => string[],
): Map<string, string> {
  const linked = linkedPackages().flatMap((folder) =>
    sourcesIn(folder).map((file) => relative('', join(folder, file))),
  );
  const texts = new Map([...own, ...linked.map((file) => [file, readText(file)] as const)]);
  const aliases = Object.keys(options.paths ?? {}).map((alias) => alias.split('*')[0]!);
  const cache = ts.createModuleResolutionCache(resolve('.'), (name) => name, options);
  const whole = new Set(linked);
  for (const [file, text] of texts) {
    if (whole.has(file)) continue;
    for (const { fileName: name } of ts.preProcessFile(text, true, true).importedFiles) {
      if (!['.', ...aliases].some((start) => name.startsWith(start))) continue;
      const found = ts.resolveModuleName(name, resolve(file), options, ts.sys, cache).resolvedModule;
      const path = found && !found.isExternalLibraryImport && relative('', found.resolvedFileName);
      if (path && path.startsWith('..') && !texts.has(path)) texts.set(path, readText(path));
    }
  }
  return new Map([...texts].filter(([file]) => !own.has(file)));
}
