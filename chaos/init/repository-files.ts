// A package of a workspace shares some files with the others, such as its Compose file and its migrations.
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { pathInRepository } from '../store/repository.js';

const INSTALLED = ['**/{node_modules,site-packages,vendor,dist,target}/**'];

/** The project's folder, and each one above it as far as the root of its repository. */
export function foldersUp(): string[] {
  const depth = pathInRepository().split('/').filter(Boolean).length;
  return Array.from({ length: depth + 1 }, (_, up) => '../'.repeat(up) || './');
}

/** By their paths from the project's folder. */
export function filesIn(folder: string, pattern: string | string[]): string[] {
  return globSync(pattern, { cwd: folder, ignore: INSTALLED })
    .sort()
    .map((file) => join(folder, file));
}

/** Those below the nearest folder that has any. */
export function nearestFiles(pattern: string | string[]): string[] {
  for (const folder of foldersUp()) {
    const files = filesIn(folder, pattern);
    if (files.length > 0) return files;
  }
  return [];
}
