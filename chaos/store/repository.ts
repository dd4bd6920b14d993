import { existsSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

/** The path of a folder from the root of its repository. It is empty at the root, and outside any repository. */
export function pathInRepository(folder = process.cwd()): string {
  let root = folder;
  while (!existsSync(join(root, '.git')) && root !== process.env.GITHUB_WORKSPACE) {
    if (root === dirname(root)) return '';
    root = dirname(root);
  }
  return relative(root, folder).replaceAll(sep, '/');
}
