import { basename, normalize } from 'node:path';
import { unique } from '../core/unique.js';
import { oneOrMore } from './database-set-up.js';
import { filesIn } from './repository-files.js';
import type { Variable } from './variables.js';

/** A database's file, with whatever scheme comes before it and whatever options follow. */
const FILE = String.raw`((?:file:|(?:jdbc:)?sqlite[\w+]*:(?:///)?)?)([\w./-]*\w\.(?:db|sqlite3?))(\?[^\s"'\x60]*)?`;

/**
 * For code that has a client of SQLite: the files that its variables or else the code itself name, and what leads to
 * their copies. Trials would write to any file of the user's that is left out.
 */
export function sqliteSettings(
  code: string,
  variables: Variable[],
): { sqlite?: string | string[]; env: Record<string, string> } {
  const named = variables.flatMap(({ name, own, sample, fallback }) => {
    const [, scheme, file, options = ''] =
      [own, sample, fallback].map((value) => new RegExp(`^${FILE}$`).exec(value ?? '')).find(Boolean) ?? [];
    return file ? { name, scheme, file: normalize(file), options } : [];
  });
  const written = [...code.matchAll(new RegExp(`["'\`]${FILE}["'\`]`, 'g'))].map(([, , file]) => file!);
  // The code may join a folder to the name.
  const existing = filesIn('.', '**/*.{db,sqlite,sqlite3}').filter((file) =>
    written.some((each) => basename(each) === basename(file)),
  );
  const found = unique([...named.map(({ file }) => file), ...existing]);
  const files = found.length > 0 ? found : written.slice(0, 1).map(normalize);
  const env = named.flatMap(({ name, scheme, file, options }) => {
    const place = files.indexOf(file);
    const value = `${scheme}\${SQLITE_PATH${place > 0 ? `_${place + 1}` : ''}}${options}`;
    return value === `\${${name}}` ? [] : [[name, value] as const];
  });
  return { sqlite: oneOrMore(files), env: Object.fromEntries(env) };
}
