import { existsSync } from 'node:fs';
import { relative } from 'node:path';

/** The TypeScript that a file was compiled from, as `dist/src/a.js` and `lib/a.js` are from `src/a.ts`. Otherwise the file itself. */
export function sourceOf(file: string): string {
  const path = relative('', file);
  const parts = path.replace(/\.[cm]?js$/, '.ts').split('/');
  const candidates = parts
    .slice(0, -1)
    .flatMap((part, index) =>
      part === '..'
        ? []
        : [parts.toSpliced(index, 1, 'src'), parts.toSpliced(index, 1)].map((each) => each.join('/')),
    );
  return (/js$/.test(path) && [parts.join('/'), ...candidates].find((each) => existsSync(each))) || path;
}
