import { globSync } from 'tinyglobby';
import { readText } from '../package.js';

export const NOT_OWN = '**/{node_modules,site-packages,venv,vendor,target,build,test,tests}/**';

/** The project's own files that match, the shallowest first. */
export function projectFiles(pattern: string): [path: string, text: string][] {
  const depth = (path: string): number => path.split('/').length;
  return globSync(pattern, { ignore: [NOT_OWN], expandDirectories: false })
    .sort((a, b) => depth(a) - depth(b) || a.length - b.length || a.localeCompare(b))
    .map((path) => [path, readText(path)]);
}

/** Gives nothing for a file that is a template, or is broken, since the project may never use that. */
export function unlessBroken<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
