import { normalize } from 'node:path';
import type { Variable } from './variables.js';

/** A database's file, with whatever scheme comes before it and whatever options follow. */
const FILE = String.raw`((?:file:|(?:jdbc:)?sqlite[\w+]*:(?:///)?)?)([\w./-]*\w\.(?:db|sqlite3?))(\?[^\s"'\x60]*)?`;

/** For code that has a client of SQLite: the file that a variable or else the code names, and what leads to its copy. */
export function sqliteSettings(
  code: string,
  variables: Variable[],
): { sqlite?: string; env: Record<string, string> } {
  const named = variables.flatMap(({ name, own, sample, fallback }) => {
    const [, scheme, file, options = ''] =
      [own, sample, fallback].map((value) => new RegExp(`^${FILE}$`).exec(value ?? '')).find(Boolean) ?? [];
    return file ? { name, file, value: `${scheme}\${SQLITE_PATH}${options}` } : [];
  });
  const file = named[0]?.file ?? new RegExp(`["'\`]${FILE}["'\`]`).exec(code)?.[2];
  const own = named.filter((each) => each.file === file && each.value !== `\${${each.name}}`);
  return {
    sqlite: file && normalize(file),
    env: Object.fromEntries(own.map(({ name, value }) => [name, value])),
  };
}
