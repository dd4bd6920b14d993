import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { createPathsMatcher, getTsconfig } from 'get-tsconfig';
import { UsageError } from '../core/errors.js';

/** The file that an import of `path` means: its extension may be left out, or say `.js` for `.ts`. */
export function findModule(path: string): string | undefined {
  const endings = ['', '.ts', '.js', '/index.ts', '/index.js'];
  return [...endings.map((ending) => path + ending), path.replace(/js$/, 'ts')].find(
    (file) => existsSync(file) && statSync(file).isFile(),
  );
}

export function nearestTsconfig(file: string): ReturnType<typeof getTsconfig> {
  try {
    return getTsconfig(dirname(file));
  } catch (cause) {
    // One that extends a package which is not installed. tsx and webpack do without it too.
    if (/^File '.*' not found/.test((cause as Error).message)) return null;
    throw new UsageError(`The tsconfig.json nearest to ${file} could not be read`, { cause });
  }
}

/** The paths that an import may stand for, by the tsconfig.json nearest to a file, if that has aliases. */
export function pathAliases(file: string): ((specifier: string) => string[]) | undefined {
  const tsconfig = nearestTsconfig(file);
  return (tsconfig && createPathsMatcher(tsconfig)) ?? undefined;
}
