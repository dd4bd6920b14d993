import { existsSync } from 'node:fs';
import { relative } from 'node:path';

/**
 * The TypeScript that a file was compiled from, as `dist/src/a.js` and `lib/a.js` are from `src/a.ts`. So is
 * `dist/apps/shop/src/a.js`, where the compiler also took in other packages. Otherwise the file itself.
 */
export function sourceOf(file: string): string {
  const path = relative('', file);
  const parts = path.replace(/\.[cm]?js$/, '.ts').split('/');
  const folders = [...parts.slice(0, -1).keys()].filter((index) => parts[index] !== '..');
  const candidates = [
    parts,
    ...folders.flatMap((index) => [parts.toSpliced(index, 1, 'src'), parts.toSpliced(index, 1)]),
    ...(parts[0] === '..' ? [] : folders.slice(1).map((index) => parts.slice(index))),
  ].map((each) => each.join('/'));
  return (/js$/.test(path) && candidates.find((each) => existsSync(each))) || path;
}
