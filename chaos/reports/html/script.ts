import { readFileSync } from 'node:fs';

const IMPORT = /^import (\{.*\}) from '(.+)';$/gm;
const EXPORT = /^export (?=(?:async )?(?:function|class|const) (\w+))/gm;

/**
 * Joins `browser/main.js` and all that it imports into one script, so that the page draws a trial with the same
 * typed code that drew its findings. Those modules may use only named imports and exports, and no package.
 * A bundler would do more, but a run that is ending must not have to start a process.
 */
export function pageScript(): string {
  const names = new Map<string, string>();
  const parts: string[] = [];

  function link(url: URL): string {
    const known = names.get(url.href);
    if (known) return known;
    const source = readFileSync(url, 'utf8').replaceAll('\r\n', '\n');
    const exported = [...source.matchAll(EXPORT)].map(([, name]) => name);
    const body = source
      .replace(IMPORT, (_, list: string, path: string) => `const ${list} = ${link(new URL(path, url))};`)
      .replace(EXPORT, '')
      .replace(/^\/\/# sourceMappingURL=.*/m, '');
    const name = `module${names.size}`;
    names.set(url.href, name);
    parts.push(`const ${name} = (() => {\n${body}\nreturn { ${exported.join(', ')} };\n})();`);
    return name;
  }

  link(new URL('./browser/main.js', import.meta.url));
  return `'use strict';\n${parts.join('\n')}`;
}
